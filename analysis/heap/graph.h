/* A directed graph in compressed rows, and what is computed on it. Nothing recurses, and each node
 * costs a few 32-bit words: heaps have tens of millions. */
#ifndef ANALYSIS_HEAP_GRAPH_H
#define ANALYSIS_HEAP_GRAPH_H

#include "base/array.h"
#include "formats/heap_records.h"

#define NO_NODE UINT32_MAX

struct graph {
    /* Node n's edges are those from first_edges[n] up to first_edges[n + 1]. */
    ARRAY(uint32_t) first_edges;
    ARRAY(uint32_t) edges; /* as edge_to makes them */
};

static inline uint32_t graph_node_count(const struct graph *graph)
{
    return (uint32_t)graph->first_edges.count - 1;
}

#define EACH_EDGE(edge, graph, node)                                                               \
    for (const uint32_t *edge = (graph)->edges.items + (graph)->first_edges.items[node];           \
         (edge) < (graph)->edges.items + (graph)->first_edges.items[(node) + 1]; (edge)++)

/* graph.c */
/* calloc, in huge pages where they can be had: walking a graph misses the cache at every step, and
 * with small pages the TLB too. */
void *node_array(size_t count, size_t item_size);
/* Moves a finished graph to such arrays, since one that grew by realloc has lost its huge pages.
 * Without the memory for that, it stays where it is. */
void graph_settle(struct graph *graph);

/* dominators.c */
/* A node dominates another when every path from the entry to the other passes through it. */
struct dominators {
    uint32_t *immediate; /* by node; NO_NODE for the entry and for what it does not reach */
    uint32_t *order;     /* the nodes that it reaches, each after its dominators */
    uint32_t count;
};

/* False when memory ran out. */
bool dominators_find(const struct graph *graph, uint32_t entry, struct dominators *dominators);
void dominators_free(struct dominators *dominators);

#endif
