/* Exact bytes for each thread while calls are counted. The allocation hooks report here. */
#ifndef GCPROF_EXACT_BYTES_H
#define GCPROF_EXACT_BYTES_H

#include <stdbool.h>
#include <stddef.h>

/* Around each of the collector's functions that return one object. */
void call_bytes_expect(void);
void call_bytes_note(void *object);
/* Before an object is freed by hand. */
void call_bytes_note_free(void *object);

/* We see only the refills of a runtime's own free list, so while calls are counted it gets one
 * object at a time. Returns whether this served the refill that `caller` asked for. */
bool call_bytes_refill(const void *caller, size_t size, int kind, void **list);
/* The same for GC_malloc_many. */
bool call_bytes_malloc_many(size_t size, void **list);

#endif
