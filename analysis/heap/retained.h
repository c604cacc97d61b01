/* Bytes that would be freed with an object, or with all the objects of a type. */
#ifndef ANALYSIS_HEAP_RETAINED_H
#define ANALYSIS_HEAP_RETAINED_H

#include "analysis/heap/heap.h"

enum {
    ENTRY_NUMBER = 1
};

/* Both return an array from malloc, or NULL when memory ran out. They turn the heap's graph into
 * its dominators, unless that has been done. */
/* By number in the tree of dominators. */
uint64_t *retained_by_number(struct heap *heap);
/* By type: what its objects retain one by one, with no byte counted twice. */
uint64_t *retained_by_type(struct heap *heap);

#endif
