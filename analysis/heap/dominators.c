/* Lengauer and Tarjan's algorithm with balanced linking ("A fast algorithm for finding dominators
 * in a flowgraph", 1979). Balance matters in practice: it keeps the nodes that every query passes
 * few enough to stay in the cache. It works on depth-first numbers from 1, so that 0 means none. */
#include "analysis/heap/graph.h"

#include <string.h>

enum {
    /* How many edges ahead memory is asked for. Waiting for it is nearly all of the time. */
    LOOKAHEAD = 16,
    /* For what must have arrived before the next thing can be asked for. */
    FAR_LOOKAHEAD = 3 * LOOKAHEAD,
};

/* On an immediate dominator: it is that of the node named here, which is not known yet. */
static const uint32_t same_as = UINT32_C(1) << 31;

/* A node in the forest of those that are done. What a query reads lies together. */
struct link {
    uint32_t ancestor;
    /* The least semidominator on the way to the ancestor; UINT32_MAX until the node is done. */
    uint32_t least_semi;
    uint32_t label; /* the node that has it; until this one is done, the head of its bucket */
};

struct search {
    const struct graph *graph;
    uint32_t count;
    uint32_t *numbers; /* by node; afterwards the sizes of trees, and at last the result */
    /* Only while numbering. */
    uint8_t *visited; /* a bit for each node, which unlike `numbers` fits in the cache */
    uint32_t *onward; /* see find_onward_edges */
    /* The rest is by number. */
    uint32_t *nodes;
    struct link *links;
    uint32_t *children;  /* chains the subtrees that make up one tree of the forest */
    uint32_t *immediate; /* first the parent, then the next node in the same bucket */
    uint32_t *first_sources, *sources;
};

static uint32_t *new_numbers(size_t count)
{
    return node_array(count + 2, sizeof(uint32_t));
}

/* By edge, the first edge of its target. A step down then waits for memory once, not twice. */
static uint32_t *find_onward_edges(const struct graph *graph)
{
    uint32_t *onward = new_numbers(graph->edges.count);
    for (size_t i = 0; onward && i < graph->edges.count; i++)
        onward[i] = graph->first_edges.items[edge_target(graph->edges.items[i])];
    return onward;
}

static bool is_visited(const struct search *search, uint32_t node)
{
    return search->visited[node / 8] >> node % 8 & 1;
}

static uint32_t visit(struct search *search, uint32_t node, uint32_t parent)
{
    const struct graph *graph = search->graph;
    uint32_t number = ++search->count;
    search->visited[node / 8] |= (uint8_t)(1U << node % 8);
    search->numbers[node] = number;
    search->nodes[number] = node;
    search->immediate[number] = parent;
    search->links[number] =
        (struct link){0, graph->first_edges.items[node], graph->first_edges.items[node + 1]};
    EACH_EDGE(edge, graph, node)
    {
        if (is_visited(search, edge_target(*edge)))
            continue;
        uint32_t next = search->onward[edge - graph->edges.items];
        __builtin_prefetch(&graph->first_edges.items[edge_target(*edge)]);
        __builtin_prefetch(&graph->edges.items[next]);
        __builtin_prefetch(&search->onward[next]);
    }
    return number;
}

/* Leaves a node for its parent. The way back from a deep search mostly leads through the numbers
 * just below, whose remaining edges have long left the cache. */
static uint32_t retreat(struct search *search, uint32_t number)
{
    const struct link *coming = &search->links[number > LOOKAHEAD ? number - LOOKAHEAD : 0];
    if (coming->least_semi < coming->label)
        __builtin_prefetch(&search->graph->edges.items[coming->least_semi]);
    search->links[number] = (struct link){.least_semi = UINT32_MAX};
    return search->immediate[number];
}

/* Meanwhile a link's `least_semi` and `label` bound the edges that are left to try. */
static bool number_nodes(struct search *search, uint32_t entry)
{
    const struct graph *graph = search->graph;
    search->onward = find_onward_edges(graph);
    search->visited = node_array(graph_node_count(graph) / 8 + 1, 1);
    bool ok = search->onward && search->visited;
    for (uint32_t at = ok ? visit(search, entry, 0) : 0; at;) {
        struct link *untried = &search->links[at];
        if (untried->least_semi == untried->label) {
            at = retreat(search, at);
            continue;
        }
        uint32_t target = edge_target(graph->edges.items[untried->least_semi++]);
        if (!is_visited(search, target))
            at = visit(search, target, at);
    }
    free(search->onward);
    free(search->visited);
    return ok;
}

/* The target of the edge `ahead` further on, or of this one near the end. */
static uint32_t coming_target(const struct graph *graph, const uint32_t *edge, ptrdiff_t ahead)
{
    return edge_target(graph->edges.items + graph->edges.count - edge > ahead ? edge[ahead]
                                                                              : *edge);
}

/* Leaves in `places`, by node, where its sources start. */
static void place_sources(struct search *search, uint32_t *places)
{
    const struct graph *graph = search->graph;
    uint32_t *first = search->first_sources;
    for (uint32_t node = 0; node < graph_node_count(graph); node++) {
        if (!search->numbers[node])
            continue;
        EACH_EDGE(edge, graph, node)
        {
            __builtin_prefetch(&places[coming_target(graph, edge, FAR_LOOKAHEAD)]);
            places[edge_target(*edge)]++;
        }
    }
    for (uint32_t number = 1; number <= search->count; number++) {
        uint32_t *place = &places[search->nodes[number]];
        first[number + 1] = first[number] + *place;
        *place = first[number];
    }
}

/* In the order of the nodes and not of their numbers, so that the graph is read straight through.
 * Borrows the array of children, which is still all zeros. */
static bool reverse_edges(struct search *search)
{
    const struct graph *graph = search->graph;
    uint32_t *places = search->children;
    place_sources(search, places);
    uint32_t *sources = search->sources = new_numbers(search->first_sources[search->count + 1]);
    for (uint32_t node = 0; sources && node < graph_node_count(graph); node++) {
        if (!search->numbers[node])
            continue;
        EACH_EDGE(edge, graph, node)
        {
            __builtin_prefetch(&places[coming_target(graph, edge, FAR_LOOKAHEAD)]);
            __builtin_prefetch(&sources[places[coming_target(graph, edge, LOOKAHEAD)]]);
            sources[places[edge_target(*edge)]++] = search->numbers[node];
        }
    }
    memset(places, 0, graph_node_count(graph) * sizeof *places);
    return sources != NULL;
}

static void take_lesser(struct link *link, const struct link *other)
{
    if (other->least_semi < link->least_semi) {
        link->least_semi = other->least_semi;
        link->label = other->label;
    }
}

/* The least semidominator on the way up from a node that is done. Halves the path. */
static struct link evaluate(struct link *links, uint32_t number)
{
    struct link least = links[number];
    for (struct link *at = &links[number]; at->ancestor;) {
        const struct link *above = &links[at->ancestor];
        if (above->ancestor) {
            take_lesser(at, above);
            take_lesser(&least, above);
            at->ancestor = above->ancestor;
        }
        at = &links[at->ancestor];
        take_lesser(&least, at);
    }
    return least;
}

/* Merges the subtrees whose labels the node's own beats, and returns the root of the result. */
static uint32_t merge_beaten(struct search *search, uint32_t number)
{
    struct link *links = search->links;
    uint32_t *sizes = search->numbers, *children = search->children, root = number;
    for (uint32_t child; links[number].least_semi < links[child = children[root]].least_semi;) {
        if (sizes[root] + sizes[children[child]] >= 2 * sizes[child]) {
            links[child].ancestor = root;
            children[root] = children[child];
        } else {
            sizes[child] = sizes[root];
            links[root].ancestor = child;
            root = child;
        }
    }
    take_lesser(&links[root], &links[number]);
    return root;
}

static void link_to_parent(struct search *search, uint32_t number, uint32_t parent)
{
    uint32_t *sizes = search->numbers, *children = search->children;
    uint32_t root = merge_beaten(search, number), smaller = root;
    sizes[parent] += sizes[number];
    if (sizes[parent] < 2 * sizes[number]) {
        smaller = children[parent];
        children[parent] = root;
    }
    for (; smaller; smaller = children[smaller])
        search->links[smaller].ancestor = parent;
}

static void empty_bucket(struct search *search, uint32_t owner)
{
    for (uint32_t number = search->links[owner].label, next; number; number = next) {
        struct link least = evaluate(search->links, number);
        next = search->immediate[number];
        search->immediate[number] = least.least_semi < owner ? least.label | same_as : owner;
    }
}

static uint32_t find_semidominator(struct search *search, uint32_t number)
{
    struct link *links = search->links;
    const uint32_t *sources = search->sources;
    uint32_t semi = number;
    for (uint32_t i = search->first_sources[number]; i < search->first_sources[number + 1]; i++) {
        if (i >= FAR_LOOKAHEAD) {
            __builtin_prefetch(&links[sources[i - FAR_LOOKAHEAD]]);
            __builtin_prefetch(&links[links[sources[i - LOOKAHEAD]].ancestor]);
        }
        uint32_t found = sources[i] > number ? evaluate(links, sources[i]).least_semi : sources[i];
        semi = found < semi ? found : semi;
    }
    return semi;
}

static void solve(struct search *search)
{
    struct link *links = search->links;
    uint32_t *immediate = search->immediate, *sizes = search->numbers;
    for (uint32_t number = 0; number <= search->count; number++)
        sizes[number] = number != 0;
    for (uint32_t number = search->count; number > 1; number--) {
        empty_bucket(search, number);
        uint32_t parent = immediate[number], semi = find_semidominator(search, number);
        links[number] = (struct link){.least_semi = semi, .label = number};
        immediate[number] = links[semi].label;
        links[semi].label = number;
        link_to_parent(search, number, parent);
    }
    empty_bucket(search, 1);
    for (uint32_t number = 2; number <= search->count; number++)
        if (immediate[number] & same_as)
            immediate[number] = immediate[immediate[number] & ~same_as];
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
    uint32_t **const arrays[] = {&search.numbers, &search.nodes, &search.children,
                                 &search.immediate, &search.first_sources};
    search.links = node_array((size_t)graph_node_count(graph) + 1, sizeof *search.links);
    bool ok = search.links != NULL;
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        ok &= (*arrays[i] = new_numbers(graph_node_count(graph))) != NULL;
    ok = ok && number_nodes(&search, entry) && reverse_edges(&search);
    if (ok) {
        solve(&search);
        hand_over(&search, dominators);
    }
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(*arrays[i]);
    free(search.links);
    free(search.sources);
    return ok;
}

void dominators_free(struct dominators *dominators)
{
    free(dominators->immediate);
    free(dominators->order);
    *dominators = (struct dominators){0};
}
