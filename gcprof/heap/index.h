/* Numbers the marked objects, in about 56 bytes for each page of the heap. */
#ifndef GCPROF_HEAP_INDEX_H
#define GCPROF_HEAP_INDEX_H

#include "gcprof/heap/child.h"

void heap_index_build(struct heap_index *index);
/* The marked object that `address` points at or into. */
bool heap_index_find(const struct heap_index *index, uintptr_t address, struct object *object);
/* Steps through the objects by address, from a zeroed one. */
bool heap_index_next(const struct heap_index *index, struct object *object);

#endif
