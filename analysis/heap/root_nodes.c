#include "analysis/heap/root_nodes.h"

static const struct line *where_it_waits(const struct profile *profile, uint32_t stack)
{
    return stack ? site_own_line(stack_site(profile, (struct frame_style){0}, stack)) : NULL;
}

/* Fills `heirs` with each root's new index. */
static bool merge_roots(struct heap *heap, uint32_t *heirs)
{
    struct intern_table keys = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < heap->roots.count; i++) {
        struct heap_root root = heap->roots.items[i];
        root.wait = where_it_waits(heap->profile, root.stack);
        const uint64_t key[] = {root_is_parked(&root) ? 0 : i + 1, (uintptr_t)root.word,
                                (uintptr_t)root.name,
                                root.wait ? map_pair(root.wait->function, root.wait->number) : 0};
        uint32_t id;
        ok = intern_bytes(&keys, key, sizeof key, &id);
        if (ok && id > kept)
            heap->roots.items[kept++] = root;
        else if (ok)
            heap->roots.items[id - 1].count += root.count;
        heirs[i] = ok ? id - 1 : 0;
    }
    heap->roots.count = kept;
    intern_table_free(&keys);
    return ok;
}

static bool end_row(struct graph *graph)
{
    return ARRAY_PUSH(&graph->first_edges, (uint32_t)graph->edges.count);
}

static bool add_rows(struct heap *heap)
{
    const uint64_t *pairs = heap->root_edges.items;
    bool ok =
        ARRAY_RESERVE(&heap->graph.edges, heap->graph.edges.count + 1) && end_row(&heap->graph);
    for (size_t root = 0, next = 0; ok && root < heap->roots.count; root++) {
        for (; ok && next < heap->root_edges.count && pairs[next] >> 32 == root; next++)
            ok = ARRAY_PUSH(&heap->graph.edges, (uint32_t)pairs[next]);
        ok = ok && end_row(&heap->graph);
    }
    for (uint32_t node = heap_object_count(heap); ok && node < heap_entry(heap); node++)
        ok = ARRAY_PUSH(&heap->graph.edges, edge_to(node, false));
    return ok && end_row(&heap->graph);
}

bool heap_add_root_nodes(struct heap *heap)
{
    uint32_t *heirs = calloc(heap->roots.count + 1, sizeof *heirs);
    bool ok = heirs && merge_roots(heap, heirs);
    if (ok) {
        ARRAY_EACH(pair, &heap->root_edges)
            *pair = map_pair(heirs[*pair >> 32], (uint32_t)*pair);
        ARRAY_SORT(&heap->root_edges, compare_rising_u64);
        ok = add_rows(heap);
    }
    free(heirs);
    ARRAY_FREE(&heap->root_edges);
    return ok;
}
