/* Finds what leads to each object of a snapshot. */
#ifndef ANALYSIS_HEAP_TRACE_H
#define ANALYSIS_HEAP_TRACE_H

#include "analysis/heap/heap.h"

/* Finds the shortest paths, and drops the edges that should take no share of the blame. False when
 * memory ran out. */
bool heap_trace(struct heap *heap);

#endif
