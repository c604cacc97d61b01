/* Where the shortest path to each object starts. */
#ifndef ANALYSIS_HEAP_ORIGINS_H
#define ANALYSIS_HEAP_ORIGINS_H

#include "analysis/heap/heap.h"

struct origin {
    uint32_t root; /* a node; 0 until it is known, since no root has that number */
    uint32_t depth;
};

/* Room for what origin_of learns, from malloc; NULL when memory ran out. */
struct origin *origins_new(const struct heap *heap);
/* The object must be reached. Each is walked twice at most, however many paths share it. */
struct origin origin_of(const struct heap *heap, struct origin *origins, uint32_t object);

#endif
