/* A graph's dominator tree. A node dominates another when every path from the entry to the other
 * passes through it. */
#ifndef ANALYSIS_HEAP_DOMINATORS_H
#define ANALYSIS_HEAP_DOMINATORS_H

#include "analysis/heap/graph.h"

/* Each node's parent is its immediate dominator. Takes the graph apart for its memory, and leaves
 * it empty whatever the result. False when memory ran out, and then the tree is empty too. */
bool dominators_find(struct graph *graph, uint32_t entry, struct numbering *tree);

#endif
