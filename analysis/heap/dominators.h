/* A graph's dominator tree. */
#ifndef ANALYSIS_HEAP_DOMINATORS_H
#define ANALYSIS_HEAP_DOMINATORS_H

#include "analysis/heap/depth_first.h"

/* A node dominates another when every path from the entry to the other passes through it. Gives the
 * same numbering, but with each node's immediate dominator as its parent. That still has the lower
 * number, so sums over the tree are single passes in order. */
bool dominators_find(const struct graph *graph, uint32_t entry, struct numbering *tree);

#endif
