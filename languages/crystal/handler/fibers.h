/* Reads Crystal's fibers. Their layout changes with the release and the compiler's flags, so it is
 * learnt from the main fiber, whose stack and neighbours are known. */
#ifndef LANGUAGES_CRYSTAL_HANDLER_FIBERS_H
#define LANGUAGES_CRYSTAL_HANDLER_FIBERS_H

#include "languages/host.h"

/* The name of the fiber that the walked thread is on. False when it is on none. */
bool fibers_name_running(const struct rtprof_walk *walk, char name[HOST_NAME_BYTES]);
/* In a snapshot: names the stack of each fiber that is not running. */
void fibers_name_parked(void);

#endif
