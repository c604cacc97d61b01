/* Sums sizes over the dominator tree, picks the nodes worth showing, and finds who allocated what
 * they retain. */
#include "analysis/heap/retention.h"

enum {
    /* A dominator is shown if it retains one part in this many of the heap. */
    LARGE_PARTS = 50,
    /* And a holder, unless the user gave a number of rows. */
    NOTABLE_PARTS = 1000,
    USUAL_HOLDERS = 8,
};

struct tree {
    const struct heap *heap;
    struct dominators dominators;
    uint64_t *retained; /* bytes, by node */
};

struct weighed_node {
    uint64_t bytes;
    uint32_t node;
};

typedef ARRAY(struct weighed_node) weighed_nodes;

static void sum_retained(struct tree *tree)
{
    const struct dominators *dominators = &tree->dominators;
    ARRAY_EACH(span, &tree->heap->spans)
        for (uint32_t node = span->first_object; node < heap_span_end(tree->heap, span); node++)
            tree->retained[node] = span->object_bytes;
    for (uint32_t i = dominators->count - 1; i > 0; i--)
        tree->retained[dominators->immediate[dominators->order[i]]] +=
            tree->retained[dominators->order[i]];
}

static int compare_nodes(const void *left, const void *right)
{
    const struct weighed_node *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->node, b->node);
}

/* Keeps at least the `most` largest, in bounded memory. */
static bool offer(weighed_nodes *nodes, struct weighed_node node, size_t most)
{
    if (nodes->count / 2 > most) {
        ARRAY_SORT(nodes, compare_nodes);
        nodes->count = most;
    }
    return ARRAY_PUSH(nodes, node);
}

static bool keep_largest(weighed_nodes *nodes, size_t most, retainer_list *list)
{
    bool ok = true;
    ARRAY_SORT(nodes, compare_nodes);
    for (size_t i = 0; ok && i < nodes->count && i < most; i++)
        ok = ARRAY_PUSH(
            list, (struct retainer){.node = nodes->items[i].node, .bytes = nodes->items[i].bytes});
    ARRAY_FREE(nodes);
    return ok;
}

static uint64_t *other_bytes(const struct heap *heap, struct retainers *retainers, uint32_t node)
{
    return heap_root_at(heap, node) ? &retainers->other_root_bytes : &retainers->other_shared_bytes;
}

static bool choose_holders(const struct tree *tree, size_t most, uint64_t least_bytes,
                           struct retainers *retainers)
{
    const struct heap *heap = tree->heap;
    weighed_nodes nodes = {0};
    bool ok = true;
    for (uint32_t node = 0; ok && node < heap_entry(heap); node++) {
        if (tree->dominators.immediate[node] != heap_entry(heap) || !tree->retained[node])
            continue;
        *other_bytes(heap, retainers, node) += tree->retained[node];
        ok = tree->retained[node] < least_bytes ||
             offer(&nodes, (struct weighed_node){tree->retained[node], node}, most);
    }
    ok = keep_largest(&nodes, most, &retainers->holders) && ok;
    ARRAY_EACH(holder, &retainers->holders)
        *other_bytes(heap, retainers, holder->node) -= holder->bytes;
    return ok;
}

/* Every link of a long list dominates the rest, and tells nothing. An object is worth showing where
 * memory spreads out, and where a branch begins that has large siblings. */
static bool choose_dominators(const struct tree *tree, size_t most, struct retainers *retainers)
{
    const struct heap *heap = tree->heap;
    const uint32_t *immediate = tree->dominators.immediate;
    const uint64_t *retained = tree->retained;
    uint64_t large = heap->reached_bytes / LARGE_PARTS + 1;
    uint32_t *heaviest = node_array(heap_entry(heap) + 1, sizeof *heaviest); /* a child + 1 */
    weighed_nodes nodes = {0};
    for (uint32_t node = 0; heaviest && node < heap_object_count(heap); node++) {
        uint32_t *child = immediate[node] == NO_NODE ? NULL : &heaviest[immediate[node]];
        if (child && (!*child || retained[node] > retained[*child - 1]))
            *child = node + 1;
    }
    bool ok = heaviest != NULL;
    for (uint32_t node = 0; ok && node < heap_object_count(heap); node++) {
        uint32_t parent = immediate[node];
        if (retained[node] < large || parent == NO_NODE || parent == heap_entry(heap))
            continue;
        uint64_t onward = heaviest[node] ? retained[heaviest[node] - 1] : 0;
        if (retained[node] - onward >= large || retained[parent] - retained[node] >= large)
            ok = offer(&nodes, (struct weighed_node){retained[node], node}, most);
    }
    free(heaviest);
    return keep_largest(&nodes, most, &retainers->dominators) && ok;
}

/* Holders and dominators are numbered together, from 1. */
static struct retainer *listed(const struct retainers *retainers, uint32_t number)
{
    size_t holders = retainers->holders.count;
    return number <= holders ? &retainers->holders.items[number - 1]
                             : &retainers->dominators.items[number - holders - 1];
}

/* Gives each node the number of its nearest listed dominator, itself included, and
 * counts objects. */
static void assign_owners(const struct tree *tree, struct retainers *retainers, uint32_t *owners)
{
    const struct dominators *dominators = &tree->dominators;
    for (uint32_t n = 1; n <= retainers->holders.count + retainers->dominators.count; n++)
        owners[listed(retainers, n)->node] = n;
    for (uint32_t i = 1; i < dominators->count; i++) {
        uint32_t node = dominators->order[i];
        if (!owners[node])
            owners[node] = owners[dominators->immediate[node]];
        if (owners[node] && node < heap_object_count(tree->heap))
            listed(retainers, owners[node])->objects++;
    }
    for (uint32_t i = dominators->count - 1; i > 0; i--) {
        uint32_t node = dominators->order[i], above = owners[dominators->immediate[node]];
        if (above && above != owners[node])
            listed(retainers, above)->objects += listed(retainers, owners[node])->objects;
    }
}

static bool add_site(struct retainer *retainer, struct site site, double bytes)
{
    retainer->sampled_bytes += bytes;
    ARRAY_EACH(known, &retainer->sites) {
        if (site_functions(known->site) == site_functions(site)) {
            known->bytes += bytes;
            known->samples++;
            return true;
        }
    }
    return ARRAY_PUSH(&retainer->sites, (struct site_bytes){site, bytes, 1});
}

static int compare_sites(const void *a, const void *b)
{
    return COMPARE(((const struct site_bytes *)b)->bytes, ((const struct site_bytes *)a)->bytes);
}

static bool is_shared(const struct tree *tree, uint32_t node)
{
    while (tree->dominators.immediate[node] != heap_entry(tree->heap))
        node = tree->dominators.immediate[node];
    return !heap_root_at(tree->heap, node);
}

static bool describe(const struct tree *tree, const struct profile *profile,
                     struct frame_style style, struct retainers *retainers)
{
    uint32_t *owners = node_array(heap_entry(tree->heap) + 1, sizeof *owners);
    if (!owners)
        return false;
    assign_owners(tree, retainers, owners);
    bool ok = true;
    ARRAY_EACH(sample, &tree->heap->samples) {
        struct site site = stack_site(profile, style, sample->stack);
        for (uint32_t owner = owners[sample->object]; ok && owner;
             owner = owners[tree->dominators.immediate[listed(retainers, owner)->node]])
            ok = add_site(listed(retainers, owner), site, sample->bytes);
    }
    for (uint32_t n = 1; n <= retainers->holders.count + retainers->dominators.count; n++) {
        struct retainer *retainer = listed(retainers, n);
        ARRAY_SORT(&retainer->sites, compare_sites);
        retainer->is_shared = is_shared(tree, retainer->node);
    }
    free(owners);
    return ok;
}

bool retainers_find(const struct profile *profile, struct frame_style style, size_t top,
                    struct retainers *retainers)
{
    struct tree tree = {.heap = profile_heap(profile)};
    size_t most = top ? top : USUAL_HOLDERS;
    uint64_t least_bytes = top ? 0 : tree.heap->reached_bytes / NOTABLE_PARTS;
    *retainers = (struct retainers){0};
    if (!dominators_find(&tree.heap->graph, heap_entry(tree.heap), &tree.dominators))
        return false;
    tree.retained = node_array(heap_entry(tree.heap) + 1, sizeof *tree.retained);
    if (tree.retained)
        sum_retained(&tree);
    bool ok = tree.retained && choose_holders(&tree, most, least_bytes, retainers) &&
              choose_dominators(&tree, most, retainers) &&
              describe(&tree, profile, style, retainers);
    free(tree.retained);
    dominators_free(&tree.dominators);
    return ok;
}

static void free_list(retainer_list *list)
{
    ARRAY_EACH(retainer, list)
        ARRAY_FREE(&retainer->sites);
    ARRAY_FREE(list);
}

void retainers_free(struct retainers *retainers)
{
    free_list(&retainers->holders);
    free_list(&retainers->dominators);
}
