/* Compiled functions are native frames, whose C names have lost their packages, their punctuation
 * and a method's specializers. This gives them their Lisp names. Signal-safe. */
#ifndef LANGUAGES_ECL_HANDLER_COMPILED_H
#define LANGUAGES_ECL_HANDLER_COMPILED_H

#include "include/rtprof/plugin.h"

/* False when there is no memory. */
bool compiled_prepare(void);
/* On meeting a function for the first time it names all of that module's, since the C compiler may
 * have inlined any of them. */
void compiled_name_frames(const struct rtprof_walk *walk);

#endif
