/* Numbers a graph in depth-first order. */
#ifndef ANALYSIS_HEAP_DEPTH_FIRST_H
#define ANALYSIS_HEAP_DEPTH_FIRST_H

#include "analysis/heap/graph.h"

/* The nodes that an entry reaches, numbered from 1 as a depth-first search meets them, so that 0
 * means none. Each array has room for every node, and two more. */
struct numbering {
    uint32_t count;
    uint32_t *numbers; /* by node */
    uint32_t *nodes;   /* by number */
    uint32_t *parents; /* by number: the parent's number */
};

/* False when memory ran out. Free the numbering whatever the result. */
bool number_depth_first(const struct graph *graph, uint32_t entry, struct numbering *tree);
void numbering_free(struct numbering *tree);

#endif
