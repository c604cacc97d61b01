/* Numbers a graph in depth-first order. */
#ifndef ANALYSIS_HEAP_DEPTH_FIRST_H
#define ANALYSIS_HEAP_DEPTH_FIRST_H

#include "analysis/heap/rows.h"

/* Numbers the nodes that the entry reaches, from 1, as a depth-first search meets them. Their
 * edges get the target's number in place of its position, but those of the search's own tree get 0:
 * `parents`, by number, stands for them. Returns the last number, or 0 when memory ran out. */
uint32_t number_depth_first(struct rows *rows, uint32_t *parents);

#endif
