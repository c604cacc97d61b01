/* Sums sizes over the dominator tree, picks the nodes worth showing, and finds who allocated what
 * they retain. */
#include "analysis/heap/retainers.h"

#include "analysis/heap/retained.h"

enum {
    /* A dominator is shown if it retains one part in this many of the heap. */
    LARGE_PARTS = 50,
    /* And a holder, unless the user gave a number of rows. */
    NOTABLE_PARTS = 1000,
    USUAL_HOLDERS = 8,
};

struct tree {
    const struct heap *heap;
    struct numbering dominators;
    uint64_t *retained; /* bytes, by number */
};

struct weighed_node {
    uint64_t bytes;
    uint32_t node;
};

typedef ARRAY(struct weighed_node) weighed_nodes;

static struct weighed_node weighed(const struct tree *tree, uint32_t number)
{
    return (struct weighed_node){tree->retained[number], tree->dominators.nodes[number]};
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
    weighed_nodes nodes = {0};
    bool ok = true;
    for (uint32_t number = ENTRY_NUMBER + 1; ok && number <= tree->dominators.count; number++) {
        struct weighed_node holder = weighed(tree, number);
        if (tree->dominators.parents[number] != ENTRY_NUMBER || !holder.bytes)
            continue;
        *other_bytes(tree->heap, retainers, holder.node) += holder.bytes;
        ok = holder.bytes < least_bytes || offer(&nodes, holder, most);
    }
    ok = keep_largest(&nodes, most, &retainers->holders) && ok;
    ARRAY_EACH(holder, &retainers->holders)
        *other_bytes(tree->heap, retainers, holder->node) -= holder->bytes;
    return ok;
}

/* Every link of a long list dominates the rest, and tells nothing. An object is worth showing where
 * memory spreads out, and where a branch begins that has large siblings. */
static bool choose_dominators(const struct tree *tree, size_t most, struct retainers *retainers)
{
    const uint32_t *parents = tree->dominators.parents;
    const uint64_t *retained = tree->retained;
    uint64_t large = tree->heap->reached_bytes / LARGE_PARTS + 1;
    uint32_t *heaviest = node_array(tree->dominators.count + 1, sizeof *heaviest); /* child */
    weighed_nodes nodes = {0};
    bool ok = heaviest != NULL;
    /* Children come first this way, so a node's heaviest is known when its turn comes. */
    for (uint32_t number = tree->dominators.count; ok && number > ENTRY_NUMBER; number--) {
        uint32_t parent = parents[number];
        if (!heaviest[parent] || retained[number] > retained[heaviest[parent]])
            heaviest[parent] = number;
        if (retained[number] < large || parent == ENTRY_NUMBER)
            continue;
        uint64_t onward = heaviest[number] ? retained[heaviest[number]] : 0;
        if (retained[number] - onward >= large || retained[parent] - retained[number] >= large)
            ok = offer(&nodes, weighed(tree, number), most);
    }
    free(heaviest);
    return keep_largest(&nodes, most, &retainers->dominators) && ok;
}

/* An owner is a listed retainer. Holders and dominators count together, from 1. */
static struct retainer *listed(const struct retainers *retainers, uint32_t owner)
{
    size_t holders = retainers->holders.count;
    return owner <= holders ? &retainers->holders.items[owner - 1]
                            : &retainers->dominators.items[owner - holders - 1];
}

static size_t listed_count(const struct retainers *retainers)
{
    return retainers->holders.count + retainers->dominators.count;
}

/* Gives each number the nearest owner that dominates it, itself included. */
static void assign_owners(const struct tree *tree, struct retainers *retainers, uint32_t *owners)
{
    const struct numbering *dominators = &tree->dominators;
    for (uint32_t owner = 1; owner <= listed_count(retainers); owner++)
        owners[dominators->numbers[listed(retainers, owner)->node]] = owner;
    for (uint32_t number = ENTRY_NUMBER + 1; number <= dominators->count; number++)
        if (!owners[number])
            owners[number] = owners[dominators->parents[number]];
}

/* Each object goes to its nearest owner, and each owner's sums then to the one above it. */
static bool count_types(const struct tree *tree, struct retainers *retainers,
                        const uint32_t *owners)
{
    const struct numbering *dominators = &tree->dominators;
    EACH_HEAP_OBJECT(span, object, tree->heap)
    {
        uint32_t number = dominators->numbers[object], owner = owners[number];
        if ((owner || !number) &&
            !contents_add(owner ? &listed(retainers, owner)->contents : &retainers->unreached,
                          (struct type_share){heap_type_in(tree->heap, span, object), object, 1,
                                              span->object_bytes}))
            return false;
    }
    for (uint32_t number = dominators->count; number > ENTRY_NUMBER; number--) {
        uint32_t above = owners[dominators->parents[number]];
        if (!above || above == owners[number])
            continue;
        ARRAY_EACH(share, &listed(retainers, owners[number])->contents.types)
            if (!contents_add(&listed(retainers, above)->contents, *share))
                return false;
    }
    return true;
}

static bool is_shared(const struct tree *tree, uint32_t node)
{
    uint32_t number = tree->dominators.numbers[node];
    while (tree->dominators.parents[number] != ENTRY_NUMBER)
        number = tree->dominators.parents[number];
    return !heap_root_at(tree->heap, tree->dominators.nodes[number]);
}

static bool describe(const struct tree *tree, struct frame_style style, struct retainers *retainers)
{
    const uint32_t *numbers = tree->dominators.numbers, *parents = tree->dominators.parents;
    uint32_t *owners = node_array(tree->dominators.count + 1, sizeof *owners);
    if (!owners)
        return false;
    assign_owners(tree, retainers, owners);
    bool ok = count_types(tree, retainers, owners);
    ARRAY_EACH(sample, &tree->heap->samples) {
        struct site site = stack_site(tree->heap->profile, style, sample->stack);
        if (ok && !numbers[sample->object])
            ok = contents_add_sample(&retainers->unreached, site, sample->bytes);
        for (uint32_t owner = owners[numbers[sample->object]]; ok && owner;
             owner = owners[parents[numbers[listed(retainers, owner)->node]]])
            ok = contents_add_sample(&listed(retainers, owner)->contents, site, sample->bytes);
    }
    for (uint32_t owner = 1; owner <= listed_count(retainers); owner++) {
        struct retainer *retainer = listed(retainers, owner);
        contents_sort(&retainer->contents);
        retainer->is_shared = is_shared(tree, retainer->node);
    }
    contents_sort(&retainers->unreached);
    free(owners);
    return ok;
}

bool retainers_find(struct heap *heap, struct frame_style style, size_t top,
                    struct retainers *retainers)
{
    uint64_t *retained = retained_by_number(heap);
    struct tree tree = {heap, heap->dominators, retained};
    size_t most = top ? top : USUAL_HOLDERS;
    uint64_t least_bytes = top ? 0 : heap->reached_bytes / NOTABLE_PARTS;
    *retainers = (struct retainers){0};
    bool ok = retained && choose_holders(&tree, most, least_bytes, retainers) &&
              choose_dominators(&tree, most, retainers) && describe(&tree, style, retainers);
    free(retained);
    return ok;
}

static void free_list(retainer_list *list)
{
    ARRAY_EACH(retainer, list)
        contents_free(&retainer->contents);
    ARRAY_FREE(list);
}

void retainers_free(struct retainers *retainers)
{
    free_list(&retainers->holders);
    free_list(&retainers->dominators);
    contents_free(&retainers->unreached);
}
