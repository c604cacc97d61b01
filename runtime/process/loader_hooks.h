/* Keeps dlclose and the start of a collection apart.
 *
 * The collector lists the libraries' data before it stops the world, and crashes if one is unmapped
 * in between. That race is its own and normally rare, but our work at each dlsym makes
 * it likely. */
#ifndef RUNTIME_PROCESS_LOADER_HOOKS_H
#define RUNTIME_PROCESS_LOADER_HOOKS_H

#include "runtime/handler/probe.h"

extern const struct probe loader_probe;

/* Waits for other threads' dlclose calls to end, and holds back new ones. Both waits are short and
 * timed, since a library's destructor may need the collector's lock. */
void loader_hold_unloading(void);
void loader_allow_unloading(void);

#endif
