/* Finds the host's collector among its modules, be it a library or a part of another module. */
#ifndef GCPROF_BINDING_SEARCH_H
#define GCPROF_BINDING_SEARCH_H

#include "runtime/handler/state.h"

/* These need the agent's lock. The first does nothing once one is found. */
void collector_search(void);
/* Tells the recordings why a collector that is there cannot be used, and tells a recorder that has
 * just begun where the collector's code is. */
void collector_introduce(const struct recording *recording);

#endif
