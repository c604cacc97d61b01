/* Lengauer and Tarjan's algorithm with balanced linking ("A fast algorithm for finding dominators
 * in a flowgraph", 1979). Balance matters in practice: it keeps the nodes that every query passes
 * few enough to stay in the cache. It works on depth-first numbers. */
#include "analysis/heap/dominators.h"

#include <string.h>

#include "base/common.h"

/* On an immediate dominator: it is that of the node named here, which is not known yet. */
static const uint32_t same_as = UINT32_C(1) << 31;

/* A node in the forest of those that are done. */
struct link {
    /* The least semidominator on the way to the ancestor, above the node that has it, so that
     * choosing between two takes no branch. Until this node is done: NO_NODE, which loses to all,
     * above the head of its bucket. */
    uint64_t least;
    uint32_t ancestor;
    uint32_t size; /* of its tree */
};

struct search {
    const struct graph *graph;
    const struct numbering *tree;
    /* The rest is by number. */
    struct link *links;
    uint32_t *children;  /* chains the subtrees that make up one tree of the forest */
    uint32_t *immediate; /* first the parent, then the next node in the same bucket */
    uint32_t *first_sources, *sources;
};

static uint64_t least_of(uint32_t semi, uint32_t number)
{
    return (uint64_t)semi << 32 | number;
}

static uint32_t semi_in(uint64_t least)
{
    return (uint32_t)(least >> 32);
}

static uint32_t number_in(uint64_t least)
{
    return (uint32_t)least;
}

/* Leaves in `places`, by node, where its sources start. An edge from a node that is not reached
 * gets room among the sources too, which stays 0. */
static void place_sources(struct search *search, uint32_t *places)
{
    const struct graph *graph = search->graph;
    uint32_t *first = search->first_sources;
    ARRAY_EACH(edge, &graph->edges) {
        __builtin_prefetch(&places[coming_target(graph, edge, FAR_LOOKAHEAD)]);
        places[edge_target(*edge)]++;
    }
    for (uint32_t number = 1; number <= search->tree->count; number++) {
        uint32_t *place = &places[search->tree->nodes[number]];
        first[number + 1] = first[number] + *place;
        *place = first[number];
    }
}

/* In the order of the nodes and not of their numbers, so that the graph is read straight through.
 * Borrows the array of children, which is still all zeros. */
static void reverse_edges(struct search *search)
{
    const struct graph *graph = search->graph;
    uint32_t *places = search->children, *sources = search->sources;
    place_sources(search, places);
    for (uint32_t node = 0; node < graph_node_count(graph); node++) {
        uint32_t number = search->tree->numbers[node];
        struct edge_row row = edges_of(graph, node);
        if (!number)
            continue;
        ARRAY_EACH(edge, &row) {
            __builtin_prefetch(&places[coming_target(graph, edge, FAR_LOOKAHEAD)]);
            __builtin_prefetch(&sources[places[coming_target(graph, edge, LOOKAHEAD)]]);
            sources[places[edge_target(*edge)]++] = number;
        }
    }
    memset(places, 0, graph_node_count(graph) * sizeof *places);
}

/* The least on the way up from a node that is done. Halves the path. */
static uint64_t evaluate(struct link *links, uint32_t number)
{
    struct link *at = &links[number];
    uint64_t least = at->least;
    while (at->ancestor) {
        const struct link *above = &links[at->ancestor];
        least = min_u64(least, above->least);
        if (!above->ancestor)
            break;
        at->least = min_u64(at->least, above->least);
        at->ancestor = above->ancestor;
        at = &links[at->ancestor];
        least = min_u64(least, at->least);
    }
    return least;
}

/* Merges the subtrees whose least the node's own beats, and returns the root of the result. */
static uint32_t merge_beaten(struct search *search, uint32_t number)
{
    struct link *links = search->links;
    uint32_t *children = search->children, root = number;
    for (uint32_t child; links[number].least < links[child = children[root]].least;) {
        if (links[root].size + links[children[child]].size >= 2 * links[child].size) {
            links[child].ancestor = root;
            children[root] = children[child];
        } else {
            links[child].size = links[root].size;
            links[root].ancestor = child;
            root = child;
        }
    }
    links[root].least = links[number].least;
    return root;
}

static void link_to_parent(struct search *search, uint32_t number, uint32_t parent)
{
    struct link *links = search->links;
    uint32_t *children = search->children;
    uint32_t root = merge_beaten(search, number), smaller = root;
    links[parent].size += links[number].size;
    if (links[parent].size < 2 * links[number].size) {
        smaller = children[parent];
        children[parent] = root;
    }
    for (; smaller; smaller = children[smaller])
        links[smaller].ancestor = parent;
}

static void empty_bucket(struct search *search, uint32_t owner)
{
    for (uint32_t number = number_in(search->links[owner].least), next; number; number = next) {
        uint64_t least = evaluate(search->links, number);
        next = search->immediate[number];
        search->immediate[number] = semi_in(least) < owner ? number_in(least) | same_as : owner;
    }
}

/* Most buckets are short, so their first two nodes are nearly all that there is to wait for. */
static void prefetch_buckets(const struct search *search, uint32_t owner)
{
    const struct link *links = search->links;
    if (owner <= FAR_LOOKAHEAD)
        return;
    uint32_t first = number_in(links[owner - FAR_LOOKAHEAD].least);
    __builtin_prefetch(&links[first]);
    __builtin_prefetch(&search->immediate[first]);
    first = number_in(links[owner - LOOKAHEAD].least);
    __builtin_prefetch(&links[links[first].ancestor]);
    __builtin_prefetch(&links[search->immediate[first]]);
    __builtin_prefetch(&search->immediate[search->immediate[first]]);
}

static uint32_t find_semidominator(struct search *search, uint32_t number)
{
    struct link *links = search->links;
    const uint32_t *sources = search->sources;
    uint64_t semi = number;
    for (uint32_t i = search->first_sources[number]; i < search->first_sources[number + 1]; i++) {
        if (i >= FAR_LOOKAHEAD) {
            __builtin_prefetch(&links[sources[i - FAR_LOOKAHEAD]]);
            __builtin_prefetch(&links[links[sources[i - LOOKAHEAD]].ancestor]);
        }
        if (sources[i] > number)
            semi = min_u64(semi, semi_in(evaluate(links, sources[i])));
        else if (sources[i])
            semi = min_u64(semi, sources[i]);
    }
    return (uint32_t)semi;
}

static void solve(struct search *search)
{
    struct link *links = search->links;
    uint32_t *immediate = search->immediate, count = search->tree->count;
    for (uint32_t number = 1; number <= count; number++)
        links[number] = (struct link){.least = least_of(NO_NODE, 0), .size = 1};
    for (uint32_t number = count; number > 1; number--) {
        prefetch_buckets(search, number);
        empty_bucket(search, number);
        uint32_t parent = immediate[number], semi = find_semidominator(search, number);
        links[number].least = least_of(semi, number);
        /* A parent that is the semidominator is the dominator too, as all over a list or a tree. */
        if (semi != parent) {
            immediate[number] = number_in(links[semi].least);
            links[semi].least = least_of(NO_NODE, number);
        }
        link_to_parent(search, number, parent);
    }
    empty_bucket(search, 1);
    for (uint32_t number = 2; number <= count; number++)
        if (immediate[number] & same_as)
            immediate[number] = immediate[immediate[number] & ~same_as];
}

bool dominators_find(const struct graph *graph, uint32_t entry, struct numbering *tree)
{
    if (!number_depth_first(graph, entry, tree))
        return false;
    size_t room = (size_t)graph_node_count(graph) + 2;
    struct search search = {.graph = graph,
                            .tree = tree,
                            .links = node_array(room, sizeof(struct link)),
                            .children = node_array(room, sizeof(uint32_t)),
                            .immediate = tree->parents,
                            .first_sources = node_array(room, sizeof(uint32_t)),
                            .sources = node_array(graph->edges.count + 1, sizeof(uint32_t))};
    bool ok = search.links && search.children && search.first_sources && search.sources;
    if (ok) {
        reverse_edges(&search);
        solve(&search);
    }
    free(search.links);
    free(search.children);
    free(search.first_sources);
    free(search.sources);
    return ok;
}
