/* Walks the heap from its roots, breadth first and in tiers.
 *
 * A conservative collector finds many pointers that mean nothing, above all in stacks. If one stale
 * word could share a list with the global that owns it, neither would retain anything. So stacks
 * are charged only with what no deliberate root reaches, and the collector's own data only with
 * what is left then. Likewise a language's variable is its own root, whatever refers to it. */
#include "analysis/heap/trace.h"

enum tier {
    TIER_DELIBERATE,
    TIER_STACKS,
    TIER_COLLECTOR,
    TIER_COUNT,
};

enum {
    TIER_MASK = 3,
    IS_VARIABLE = 4,
};

struct walk {
    struct heap *heap;
    uint8_t *states;  /* by node: its tier, and IS_VARIABLE */
    uint8_t *reached; /* a bit for each node, so that it fits in the cache */
    bool has_variables;
    uint32_t *queue;
    size_t queued;
};

static enum tier tier_of(enum root_kind kind)
{
    if (kind == ROOT_COLLECTOR)
        return TIER_COLLECTOR;
    return kind == ROOT_STACK ? TIER_STACKS : TIER_DELIBERATE;
}

static inline void reach(struct walk *walk, uint32_t node, uint32_t reversed_edge, enum tier tier)
{
    if (walk->reached[node / 8] >> node % 8 & 1)
        return;
    walk->reached[node / 8] |= (uint8_t)(1U << node % 8);
    walk->heap->parents[node] = reversed_edge;
    if (tier != TIER_DELIBERATE) /* which is 0, and not worth a cache miss */
        walk->states[node] |= tier;
    walk->queue[walk->queued++] = node;
}

/* Returns whether the node has edges of the other sort. */
static bool follow_edges(struct walk *walk, uint32_t node, bool interior, enum tier tier)
{
    bool has_others = false;
    struct edge_row row = edges_of(&walk->heap->graph, node);
    ARRAY_EACH(edge, &row) {
        if (edge_is_interior(*edge) == interior)
            reach(walk, edge_target(*edge), edge_to(node, interior), tier);
        else
            has_others = true;
    }
    return has_others;
}

/* Takes the node at `index` of the queue. A node costs two cache misses, of which one depends on
 * the other, so those of the coming nodes are started here. */
static uint32_t take_queued(const struct walk *walk, size_t index)
{
    const struct graph *graph = &walk->heap->graph;
    const size_t near = index + LOOKAHEAD, far = index + FAR_LOOKAHEAD;
    if (far < walk->queued) {
        __builtin_prefetch(&graph->first_edges.items[walk->queue[far]]);
        __builtin_prefetch(&graph->edges.items[graph->first_edges.items[walk->queue[near]]]);
    }
    return walk->queue[index];
}

static void claim_variables(struct walk *walk)
{
    const struct heap *heap = walk->heap;
    for (uint32_t node = heap_object_count(heap); node < heap_entry(heap); node++) {
        if (heap_root_at(heap, node)->kind != ROOT_VARIABLE || heap_root_at(heap, node)->is_slot)
            continue;
        walk->has_variables = true;
        struct edge_row row = edges_of(&heap->graph, node);
        ARRAY_EACH(edge, &row) {
            walk->states[edge_target(*edge)] |= IS_VARIABLE;
            reach(walk, edge_target(*edge), edge_to(node, false), TIER_DELIBERATE);
        }
    }
}

/* The nodes that have interior pointers wait in the part of the queue that is done with. */
struct progress {
    size_t exact_done, interior_done, interior_end;
};

static void follow_exact_edges(struct walk *walk, struct progress *progress, enum tier tier)
{
    while (progress->exact_done < walk->queued) {
        uint32_t node = take_queued(walk, progress->exact_done++);
        if (follow_edges(walk, node, false, tier))
            walk->queue[progress->interior_end++] = node;
    }
}

/* Paths start at a language's own names where they can, since a runtime's globals tell its users
 * little. An interior pointer is taken only where no path of ordinary ones leads. */
static void walk_tier(struct walk *walk, enum tier tier)
{
    const struct heap *heap = walk->heap;
    struct progress progress = {walk->queued, walk->queued, walk->queued};
    if (tier == TIER_DELIBERATE)
        claim_variables(walk);
    for (int takes_all = false; takes_all <= true; takes_all++) {
        for (uint32_t node = heap_object_count(heap); node < heap_entry(heap); node++) {
            enum root_kind kind = heap_root_at(heap, node)->kind;
            if (tier_of(kind) == tier && (takes_all || kind == ROOT_VARIABLE))
                reach(walk, node, edge_to(heap_entry(heap), false), tier);
        }
        follow_exact_edges(walk, &progress, tier);
    }
    while (progress.interior_done < progress.interior_end) {
        follow_edges(walk, walk->queue[progress.interior_done++], true, tier);
        follow_exact_edges(walk, &progress, tier);
    }
}

static bool takes_blame(const struct walk *walk, uint32_t source, uint32_t target)
{
    if (!walk->has_variables && walk->states[source] == TIER_DELIBERATE)
        return true;
    if (walk->states[target] & IS_VARIABLE)
        return edge_target(walk->heap->parents[target]) == source;
    return (walk->states[source] & TIER_MASK) <= walk->states[target];
}

static void drop_blameless_edges(const struct walk *walk)
{
    struct graph *graph = &walk->heap->graph;
    uint32_t kept = 0;
    for (uint32_t node = 0; node < graph_node_count(graph); node++) {
        uint32_t first_kept = kept;
        struct edge_row row = edges_of(graph, node);
        ARRAY_EACH(edge, &row)
            if (takes_blame(walk, node, edge_target(*edge)))
                graph->edges.items[kept++] = *edge;
        graph->first_edges.items[node] = first_kept;
    }
    graph->first_edges.items[graph_node_count(graph)] = kept;
    graph->edges.count = kept;
}

static void count_reached(const struct walk *walk)
{
    struct heap *heap = walk->heap;
    EACH_HEAP_OBJECT(span, object, heap)
    {
        heap->reached_bytes += heap->parents[object] != NO_NODE ? span->object_bytes : 0;
        if ((walk->states[object] & TIER_MASK) == TIER_COLLECTOR)
            heap->is_collectors[object / 8] |= (uint8_t)(1U << object % 8);
    }
}

bool heap_trace(struct heap *heap)
{
    graph_settle(&heap->graph);
    size_t count = graph_node_count(&heap->graph);
    struct walk walk = {.heap = heap,
                        .states = node_array(count, 1),
                        .reached = node_array(count / 8 + 1, 1),
                        .queue = node_array(count, sizeof *walk.queue)};
    heap->parents = node_array(count, sizeof *heap->parents);
    heap->is_collectors = node_array(count / 8 + 1, 1);
    bool ok = heap->is_collectors && walk.states && walk.reached && walk.queue && heap->parents;
    if (ok) {
        for (size_t node = 0; node < count; node++)
            heap->parents[node] = NO_NODE;
        for (enum tier tier = 0; tier < TIER_COUNT; tier++)
            walk_tier(&walk, tier);
        drop_blameless_edges(&walk);
        count_reached(&walk);
    }
    free(walk.states);
    free(walk.reached);
    free(walk.queue);
    return ok;
}
