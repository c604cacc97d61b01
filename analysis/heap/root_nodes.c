#include "analysis/heap/root_nodes.h"

#include <string.h>

#include "symbols/languages/crystal_names.h"

/* Every fiber waits in the scheduler, so one without own code goes by what has called that. */
static const struct line *where_it_waits(const struct profile *profile, uint32_t stack)
{
    if (!stack)
        return NULL;
    const struct line *own = site_own_line(stack_site(profile, (struct frame_style){0}, stack));
    struct frame_walk walk = frame_walk_start(profile, (struct frame_style){0}, stack);
    for (const struct line *line; !is_own_code(profile, own) && (line = frame_walk_next(&walk));) {
        const struct function *function = &profile->functions.items[line->function];
        if (!crystal_is_scheduling(function->short_name))
            return line;
    }
    return own;
}

/* A root and where it was among those loaded. */
struct loaded_root {
    struct heap_root root;
    uint32_t index;
};

static uint64_t wait_key(const struct heap_root *root)
{
    return root->wait ? map_pair(root->wait->function, root->wait->number) : 0;
}

/* Zero only for parked stacks that are one root. */
static int compare_roots(const void *left, const void *right)
{
    const struct loaded_root *one = left, *other = right;
    const struct heap_root *a = &one->root, *b = &other->root;
    int order = COMPARE(a->kind, b->kind);
    order = order ? order : strcmp(a->name, b->name);
    order = order ? order : strcmp(a->word, b->word);
    order = order ? order : COMPARE(root_is_parked(a), root_is_parked(b));
    if (order || !root_is_parked(a))
        return order ? order : COMPARE(one->index, other->index);
    return COMPARE(wait_key(a), wait_key(b));
}

/* Of two roots that are as near to an object, the earlier gets it. In order of name that is the
 * same one in every snapshot. Fills `heirs` with each root's new index. */
static bool merge_roots(struct heap *heap, uint32_t *heirs)
{
    size_t count = heap->roots.count;
    struct loaded_root *loaded = calloc(count + 1, sizeof *loaded);
    if (!loaded)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        loaded[i] = (struct loaded_root){heap->roots.items[i], i};
        loaded[i].root.wait = where_it_waits(heap->profile, loaded[i].root.stack);
    }
    qsort(loaded, count, sizeof *loaded, compare_roots);
    heap->roots.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i && !compare_roots(&loaded[i - 1], &loaded[i]))
            heap->roots.items[heap->roots.count - 1].count += loaded[i].root.count;
        else
            heap->roots.items[heap->roots.count++] = loaded[i].root;
        heirs[loaded[i].index] = (uint32_t)heap->roots.count - 1;
    }
    free(loaded);
    return true;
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
