#include "analysis/heap/retained.h"

#include "analysis/heap/dominators.h"

/* Objects that are not reached land on number 0, which nothing reads. */
uint64_t *retained_by_number(struct heap *heap)
{
    const struct numbering *tree = &heap->dominators;
    if (heap->graph.first_edges.count)
        dominators_find(&heap->graph, heap_entry(heap), &heap->dominators);
    uint64_t *retained = tree->count ? node_array(tree->count + 1, sizeof *retained) : NULL;
    if (!retained)
        return NULL;
    EACH_HEAP_OBJECT(span, object, heap)
    retained[tree->numbers[object]] = span->object_bytes;
    for (uint32_t number = tree->count; number > ENTRY_NUMBER; number--)
        retained[tree->parents[number]] += retained[number];
    return retained;
}

struct tree_node {
    uint32_t type; /* 0 for a root */
    uint32_t first_child, next_sibling;
};

static struct tree_node *link_children(const struct heap *heap, uint64_t *by_type)
{
    const struct numbering *tree = &heap->dominators;
    struct tree_node *nodes = node_array(tree->count + 1, sizeof *nodes);
    if (!nodes)
        return NULL;
    EACH_HEAP_OBJECT(span, object, heap)
    {
        uint32_t type = heap_type_in(heap, span, object);
        nodes[tree->numbers[object]].type = type;
        by_type[type] += tree->numbers[object] ? 0 : span->object_bytes;
    }
    for (uint32_t number = tree->count; number > ENTRY_NUMBER; number--) {
        nodes[number].next_sibling = nodes[tree->parents[number]].first_child;
        nodes[tree->parents[number]].first_child = number;
    }
    return nodes;
}

/* An object counts unless one of its own type dominates it. `depths` is by type. */
static void sum_outermost(const struct heap *heap, const struct tree_node *nodes,
                          const uint64_t *retained, uint32_t *depths, uint64_t *by_type)
{
    for (uint32_t number = ENTRY_NUMBER;;) {
        if (!depths[nodes[number].type]++)
            by_type[nodes[number].type] += retained[number];
        if (nodes[number].first_child) {
            number = nodes[number].first_child;
            continue;
        }
        for (; !nodes[number].next_sibling; number = heap->dominators.parents[number]) {
            depths[nodes[number].type]--;
            if (number == ENTRY_NUMBER)
                return;
        }
        depths[nodes[number].type]--;
        number = nodes[number].next_sibling;
    }
}

uint64_t *retained_by_type(struct heap *heap)
{
    uint64_t *retained = retained_by_number(heap);
    uint64_t *by_type = calloc(heap->types->entries.count, sizeof *by_type);
    uint32_t *depths = calloc(heap->types->entries.count, sizeof *depths);
    struct tree_node *nodes = retained && by_type && depths ? link_children(heap, by_type) : NULL;
    if (nodes) {
        sum_outermost(heap, nodes, retained, depths, by_type);
    } else {
        free(by_type);
        by_type = NULL;
    }
    free(nodes);
    free(depths);
    free(retained);
    return by_type;
}
