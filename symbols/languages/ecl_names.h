/* ECL compiles (defun collatz-steps ...) to the C function L8collatz_steps, and a local function to
 * LC9name. Its own gethash is cl_gethash. Every character but a letter or digit became "_". */
#ifndef SYMBOLS_LANGUAGES_ECL_NAMES_H
#define SYMBOLS_LANGUAGES_ECL_NAMES_H

#include "symbols/languages/rule.h"

extern const struct naming_rule ecl_naming;

#endif
