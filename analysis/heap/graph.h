/* A directed graph in compressed rows. Nothing that walks it recurses, and each node
 * costs a few 32-bit words: heaps have tens of millions. */
#ifndef ANALYSIS_HEAP_GRAPH_H
#define ANALYSIS_HEAP_GRAPH_H

#include "base/array.h"
#include "formats/heap_records.h"

#define NO_NODE UINT32_MAX

enum {
    /* How many edges or nodes ahead memory is asked for. */
    LOOKAHEAD = 16,
    /* For what must have arrived before the next thing can be asked for. */
    FAR_LOOKAHEAD = 3 * LOOKAHEAD,
};

struct graph {
    /* Node n's edges are those from first_edges[n] up to first_edges[n + 1]. */
    ARRAY(uint32_t) first_edges;
    ARRAY(uint32_t) edges; /* as edge_to makes them */
};

/* A tree over the nodes that an entry reaches. They are numbered from 1, so that 0 means none. A
 * parent has the lower number, so sums over the tree are single passes in order. */
struct numbering {
    uint32_t count;
    uint32_t *numbers; /* by node */
    uint32_t *nodes;   /* by number */
    uint32_t *parents; /* by number: the parent's number */
};

static inline uint32_t graph_node_count(const struct graph *graph)
{
    return (uint32_t)graph->first_edges.count - 1;
}

/* A view into the graph, for ARRAY_EACH. */
struct edge_row {
    const uint32_t *items;
    size_t count;
};

static inline struct edge_row edges_of(const struct graph *graph, uint32_t node)
{
    const uint32_t *first = &graph->first_edges.items[node];
    return (struct edge_row){graph->edges.items + first[0], first[1] - first[0]};
}

/* The target of the edge `ahead` further on, or of this one near the end: what to prefetch
 * for in a pass over all edges. */
static inline uint32_t coming_target(const struct graph *graph, const uint32_t *edge,
                                     ptrdiff_t ahead)
{
    return edge_target(graph->edges.items + graph->edges.count - edge > ahead ? edge[ahead]
                                                                              : *edge);
}

/* calloc, in huge pages where they can be had: walking a graph misses the cache at every step, and
 * with small pages the TLB too. */
void *node_array(size_t count, size_t item_size);
/* Moves a finished graph to such arrays, since one that grew by realloc has lost its huge pages.
 * Without the memory for that, it stays where it is. */
void graph_settle(struct graph *graph);
void graph_free(struct graph *graph);
void numbering_free(struct numbering *tree);

#endif
