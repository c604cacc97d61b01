/* Exact calls and instructions, through the hooks of Guile's debug engine. Hooks belong to a
 * thread, and each thread keeps its own in line with what the running profiles ask for. */
#ifndef RUNTIME_HOSTS_SCHEME_COUNTING_H
#define RUNTIME_HOSTS_SCHEME_COUNTING_H

#include "runtime/hosts/scheme/extension.h"

/* Loads what counting needs from Guile; call it before a profile that counts starts. */
void counting_prepare(void);

/* Adds or removes the calling thread's hooks. They take effect when C next calls Scheme. */
void counting_update(void);

/* Has every other thread call `async` at its next safe point. */
void counting_invite_threads(SCM async);

#endif
