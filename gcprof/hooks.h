/* The hooks on the collector's functions that return or free one object. */
#ifndef GCPROF_HOOKS_H
#define GCPROF_HOOKS_H

#include <stddef.h>

void *hooked_generic_malloc(size_t size, int kind);
/* Meters the object, and leaves its sampling to the refill of the list that it came from. */
void *metered_malloc_kind(size_t size, int kind);

/* Needs the agent's lock. */
void allocation_hooks_attach(void);

#endif
