/* A graph packed into one array, for searching. A node is a head followed by its edges, and an edge
 * gives the position of its target's head, so that following it waits for memory once. */
#ifndef ANALYSIS_HEAP_ROWS_H
#define ANALYSIS_HEAP_ROWS_H

#include "analysis/heap/graph.h"

/* Each word is a value above a flag that ends the row. A head's value is the node's number, and 0
 * until it has one. The rows are in the order of the nodes, after an empty one, so that no
 * node has position 0. */
struct rows {
    uint32_t *words;
    uint32_t word_count, node_count;
    uint32_t entry; /* its position */
};

static inline uint32_t word_value(uint32_t word)
{
    return word >> 1;
}

static inline bool word_ends_row(uint32_t word)
{
    return word & 1;
}

static inline void word_set_value(uint32_t *word, uint32_t value)
{
    *word = value << 1 | (*word & 1);
}

/* Edges by target, in numbers: the sources of n are items[first[n]] up to items[first[n + 1]]. */
struct sources {
    uint32_t *first, *items;
};

/* Functions that return bool do so to say whether memory sufficed. */

/* Frees the graph, whatever the result. */
bool rows_from_graph(struct graph *graph, uint32_t entry, struct rows *rows);
/* Reverses the edges that a search of `count` nodes has left. Free both arrays whatever the
 * result. */
bool rows_find_sources(const struct rows *rows, uint32_t count, struct sources *sources);
/* Turns the rows' memory into an array of each node's number. */
uint32_t *rows_into_numbers(struct rows *rows);

#endif
