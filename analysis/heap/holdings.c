#include "analysis/heap/holdings.h"

#include "analysis/heap/origins.h"

enum {
    MAX_HOPS_BEHIND = 8
};

struct census {
    const struct heap *heap;
    struct origin *origins;
    bool *is_wanted;  /* by type */
    uint32_t *places; /* by root, and last for none: the index of its holding, plus 1 */
    holding_list *holdings;
};

/* NULL when memory ran out. */
static struct holding *holding_of(struct census *census, uint32_t object)
{
    const struct heap *heap = census->heap;
    uint32_t root = heap->parents[object] == NO_NODE
                        ? heap_entry(heap)
                        : origin_of(heap, census->origins, object).root;
    uint32_t *place = &census->places[root - heap_object_count(heap)];
    if (!*place) {
        if (!ARRAY_PUSH(census->holdings, (struct holding){.root = heap_root_at(heap, root)}))
            return NULL;
        *place = (uint32_t)census->holdings->count;
    }
    return &census->holdings->items[*place - 1];
}

static bool count_objects(struct census *census)
{
    EACH_HEAP_OBJECT(span, object, census->heap)
    {
        uint32_t type = heap_type_in(census->heap, span, object);
        if (!census->is_wanted[type])
            continue;
        struct holding *holding = holding_of(census, object);
        if (!holding || !contents_add(&holding->contents,
                                      (struct type_share){type, object, 1, span->object_bytes}))
            return false;
    }
    return true;
}

/* The object itself if it is wanted, or a wanted one shortly before it on its path, or NO_NODE. */
static uint32_t nearest_wanted(const struct census *census, uint32_t object)
{
    const struct heap *heap = census->heap;
    for (int hops = 0; hops <= MAX_HOPS_BEHIND && object < heap_object_count(heap); hops++) {
        if (census->is_wanted[heap_type_of(heap, object)])
            return object;
        object = heap_parent(heap, object);
    }
    return NO_NODE;
}

/* The objects have been counted, so their holdings exist. */
static bool count_samples(struct census *census, struct frame_style style)
{
    ARRAY_EACH(sample, &census->heap->samples) {
        uint32_t object = nearest_wanted(census, sample->object);
        struct holding *holding = object == NO_NODE ? NULL : holding_of(census, object);
        if (holding && !contents_add_sample(
                           object == sample->object ? &holding->contents : &holding->behind,
                           stack_site(census->heap->profile, style, sample->stack), sample->bytes))
            return false;
    }
    return true;
}

static int compare_holdings(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return a->contents.bytes != b->contents.bytes ? COMPARE(b->contents.bytes, a->contents.bytes)
                                                  : COMPARE((uintptr_t)a->root, (uintptr_t)b->root);
}

bool holdings_find(const struct heap *heap, struct frame_style style, const struct pattern *type,
                   holding_list *holdings)
{
    struct census census = {heap, origins_new(heap), types_matching(heap->types, type),
                            calloc(heap->roots.count + 1, sizeof *census.places), holdings};
    bool ok = census.origins && census.is_wanted && census.places && count_objects(&census) &&
              count_samples(&census, style);
    ARRAY_EACH(holding, holdings) {
        contents_sort(&holding->contents);
        contents_sort(&holding->behind);
    }
    ARRAY_SORT(holdings, compare_holdings);
    free(census.origins);
    free(census.is_wanted);
    free(census.places);
    return ok;
}

void holdings_free(holding_list *holdings)
{
    ARRAY_EACH(holding, holdings) {
        contents_free(&holding->contents);
        contents_free(&holding->behind);
    }
    ARRAY_FREE(holdings);
}
