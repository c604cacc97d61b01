/* Lengauer and Tarjan's algorithm with path compression, in O(m log n). It works on depth-first
 * numbers from 1, so that 0 means none. */
#include "analysis/heap/graph.h"

enum {
    /* How many edges ahead memory is asked for. Waiting for it is nearly all of the time. */
    LOOKAHEAD = 12
};

struct search {
    const struct graph *graph;
    uint32_t count;
    uint32_t *numbers; /* by node; afterwards a stack, and at last the result */
    /* The rest is by number. */
    uint32_t *nodes;
    uint32_t *ancestors; /* the parent, until compression moves it up */
    uint32_t *semis;     /* during the numbering, the next edge to try */
    uint32_t *labels;    /* until the node is linked, the head of its bucket */
    uint32_t *immediate; /* while the node is in a bucket, the next one there */
    uint32_t *first_sources, *sources;
};

static uint32_t *new_numbers(size_t count)
{
    return node_array(count + 2, sizeof(uint32_t));
}

static uint32_t visit(struct search *search, uint32_t node, uint32_t parent)
{
    uint32_t number = ++search->count;
    search->numbers[node] = number;
    search->nodes[number] = node;
    search->ancestors[number] = parent;
    search->semis[number] = search->graph->first_edges.items[node];
    EACH_EDGE(edge, search->graph, node)
    {
        __builtin_prefetch(&search->numbers[edge_target(*edge)]);
        __builtin_prefetch(&search->graph->first_edges.items[edge_target(*edge)]);
    }
    return number;
}

static void number_nodes(struct search *search, uint32_t entry)
{
    const struct graph *graph = search->graph;
    for (uint32_t at = visit(search, entry, 0); at;) {
        if (search->semis[at] == graph->first_edges.items[search->nodes[at] + 1]) {
            at = search->ancestors[at];
            continue;
        }
        uint32_t target = edge_target(graph->edges.items[search->semis[at]++]);
        if (!search->numbers[target])
            at = visit(search, target, at);
    }
}

/* The number of an edge's target. Starts to fetch what later edges will need. */
static uint32_t target_number(const struct search *search, const uint32_t *edge)
{
    const uint32_t *end = search->graph->edges.items + search->graph->edges.count;
    if (end - edge > (ptrdiff_t)2 * LOOKAHEAD) {
        __builtin_prefetch(&search->numbers[edge_target(edge[(ptrdiff_t)2 * LOOKAHEAD])]);
        __builtin_prefetch(&search->first_sources[search->numbers[edge_target(edge[LOOKAHEAD])]]);
    }
    return search->numbers[edge_target(*edge)];
}

/* In the order of the nodes and not of their numbers, so that the graph is read straight through.
 */
static bool reverse_edges(struct search *search)
{
    const struct graph *graph = search->graph;
    const uint32_t *numbers = search->numbers;
    uint32_t *first = search->first_sources;
    for (uint32_t node = 0; node < graph_node_count(graph); node++)
        if (numbers[node])
            EACH_EDGE(edge, graph, node)
    first[target_number(search, edge)]++;
    for (uint32_t number = 1; number <= search->count + 1; number++)
        first[number] += first[number - 1];
    search->sources = new_numbers(first[search->count]);
    for (uint32_t node = 0; search->sources && node < graph_node_count(graph); node++)
        if (numbers[node])
            EACH_EDGE(edge, graph, node)
    search->sources[--first[target_number(search, edge)]] = numbers[node];
    return search->sources != NULL;
}

/* The node of least semidominator on the way up from `number`, among those above `limit`. */
static uint32_t evaluate(struct search *search, uint32_t number, uint32_t limit)
{
    uint32_t *ancestors = search->ancestors, *labels = search->labels, *stack = search->numbers;
    size_t depth = 0;
    for (uint32_t at = number; ancestors[at] > limit; at = ancestors[at])
        stack[depth++] = at;
    while (depth) {
        uint32_t at = stack[--depth];
        if (search->semis[labels[ancestors[at]]] < search->semis[labels[at]])
            labels[at] = labels[ancestors[at]];
        ancestors[at] = ancestors[ancestors[at]];
    }
    return labels[number];
}

static void empty_bucket(struct search *search, uint32_t owner)
{
    for (uint32_t number = search->labels[owner], next; number; number = next) {
        uint32_t least = evaluate(search, number, owner);
        next = search->immediate[number];
        search->immediate[number] = search->semis[least] < owner ? least : owner;
    }
}

static void find_semidominator(struct search *search, uint32_t number)
{
    uint32_t semi = search->ancestors[number];
    for (uint32_t i = search->first_sources[number]; i < search->first_sources[number + 1]; i++) {
        uint32_t source = search->sources[i];
        uint32_t coming = search->sources[i > LOOKAHEAD ? i - LOOKAHEAD : 0];
        __builtin_prefetch(&search->ancestors[coming]);
        __builtin_prefetch(&search->labels[coming]);
        if (source > number)
            source = search->semis[evaluate(search, source, number)];
        semi = source < semi ? source : semi;
    }
    search->semis[number] = semi;
    search->labels[number] = number;
    search->immediate[number] = search->labels[semi];
    search->labels[semi] = number;
}

static void solve(struct search *search)
{
    for (uint32_t number = search->count; number > 1; number--) {
        empty_bucket(search, number);
        find_semidominator(search, number);
    }
    empty_bucket(search, 1);
    for (uint32_t number = 2; number <= search->count; number++)
        if (search->immediate[number] != search->semis[number])
            search->immediate[number] = search->immediate[search->immediate[number]];
}

static void hand_over(struct search *search, struct dominators *dominators)
{
    *dominators = (struct dominators){search->numbers, search->nodes, search->count};
    for (uint32_t node = 0; node < graph_node_count(search->graph); node++)
        dominators->immediate[node] = NO_NODE;
    for (uint32_t number = 2; number <= search->count; number++)
        dominators->immediate[search->nodes[number]] = search->nodes[search->immediate[number]];
    for (uint32_t number = 1; number <= search->count; number++)
        dominators->order[number - 1] = search->nodes[number];
    search->numbers = search->nodes = NULL;
}

bool dominators_find(const struct graph *graph, uint32_t entry, struct dominators *dominators)
{
    struct search search = {.graph = graph};
    uint32_t **const arrays[] = {&search.numbers,      &search.nodes,  &search.ancestors,
                                 &search.semis,        &search.labels, &search.immediate,
                                 &search.first_sources};
    bool ok = true;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ok &= (*arrays[i] = new_numbers(graph_node_count(graph))) != NULL;
    if (ok)
        number_nodes(&search, entry);
    ok = ok && reverse_edges(&search);
    if (ok) {
        solve(&search);
        hand_over(&search, dominators);
    }
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(*arrays[i]);
    free(search.sources);
    return ok;
}

void dominators_free(struct dominators *dominators)
{
    free(dominators->immediate);
    free(dominators->order);
    *dominators = (struct dominators){0};
}
