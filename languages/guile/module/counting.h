/* Exact calls and instructions, through the hooks of Guile's debug engine. Hooks belong to a
 * thread, and each thread keeps its own in line with what the running profiles ask for. */
#ifndef LANGUAGES_GUILE_MODULE_COUNTING_H
#define LANGUAGES_GUILE_MODULE_COUNTING_H

#include "languages/guile/module/extension.h"

/* Loads what counting needs from Guile; call it before a profile that counts starts. */
void counting_prepare(void);

/* Adds or removes the calling thread's hooks. They take effect when C next calls Scheme. */
void counting_update(void);

/* Has every other thread call `async` at its next safe point. */
void counting_invite_threads(SCM async);

void define_counting_primitives(void);

#endif
