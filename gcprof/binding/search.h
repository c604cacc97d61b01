/* Finds the host's collector among its modules, be it a library or a part of another module. */
#ifndef GCPROF_BINDING_SEARCH_H
#define GCPROF_BINDING_SEARCH_H

#include "runtime/handler/state.h"

/* These need the agent's lock. The first keeps the one that it has found. */
void collector_search(void);
/* Tells the recordings why a collector that is there cannot be used, and tells a recorder that has
 * just begun where the collector's code is. */
void collector_introduce(const struct recording *recording);
/* For the end of a recording. */
void collector_warn_of_other(void);

#endif
