/* The hooks on the collector's functions that return a list of objects. */
#ifndef GCPROF_FREE_LISTS_H
#define GCPROF_FREE_LISTS_H

#include <stddef.h>

/* Meters the objects, and leaves their sampling to the hook on GC_generic_malloc_many. */
void *metered_malloc_many(size_t size);

/* Needs the agent's lock. */
void free_lists_attach(void);

#endif
