/* ECL compiles (defun collatz-steps ...) to the C function L8collatz_steps, and a local function to
 * LC9name. Its own gethash is cl_gethash. Every character but a letter or digit became "_". */
#ifndef SYMBOLS_LANGUAGES_ECL_NAMES_H
#define SYMBOLS_LANGUAGES_ECL_NAMES_H

#include "symbols/languages/rule.h"

extern const struct naming_rule ecl_naming;

/* How much of a C name is the function's own: not GCC's suffixes, as in ".part.0", nor the "_va" of
 * the wrapper through which ECL 26 enters it. */
size_t ecl_stem_length(const char *name);

#endif
