#include "analysis/heap/graph.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void prefer_huge_pages(void *memory, size_t size)
{
    const size_t worthwhile_bytes = 4 << 20;
    size_t into_page = (uintptr_t)memory % (size_t)getpagesize();
    if (memory && size >= worthwhile_bytes)
        madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
}

void *node_array(size_t count, size_t item_size)
{
    void *memory = calloc(count, item_size);
    prefer_huge_pages(memory, count * item_size);
    return memory;
}

static void settle(uint32_t **items, size_t count, size_t *capacity)
{
    uint32_t *moved = count ? node_array(count, sizeof *moved) : NULL;
    if (!moved)
        return;
    memcpy(moved, *items, count * sizeof *moved);
    free(*items);
    *items = moved;
    *capacity = count;
}

void graph_settle(struct graph *graph)
{
    settle(&graph->first_edges.items, graph->first_edges.count, &graph->first_edges.capacity);
    settle(&graph->edges.items, graph->edges.count, &graph->edges.capacity);
}

void graph_free(struct graph *graph)
{
    ARRAY_FREE(&graph->first_edges);
    ARRAY_FREE(&graph->edges);
}

void numbering_free(struct numbering *tree)
{
    free(tree->numbers);
    free(tree->nodes);
    free(tree->parents);
    *tree = (struct numbering){0};
}
