/* Numbers a graph depth first. Each step down depends on the one before, so the time is that of
 * waiting for memory. The search therefore runs on a copy of the edges in which a step waits once.
 */
#include "analysis/heap/depth_first.h"

#define NO_STEP UINT32_MAX

enum {
    SIBLINGS_FETCHED = 4,
};

/* An edge, with all that is needed to go on from it. */
struct step {
    uint32_t target : 31;
    uint32_t is_last : 1; /* of its source's */
    uint32_t onward;      /* the target's first step, or NO_STEP */
};

struct search {
    struct numbering *tree;
    struct step *steps;
    uint32_t *untried; /* by number: the next step to try, or NO_STEP */
    uint8_t *visited;  /* a bit for each node, so that it fits in the cache */
};

static uint32_t first_step(const struct graph *graph, uint32_t node)
{
    const uint32_t *first = &graph->first_edges.items[node];
    return first[0] < first[1] ? first[0] : NO_STEP;
}

static uint32_t distance(uint32_t node, uint32_t other)
{
    return node < other ? other - node : node - other;
}

/* Any order of edges will do, so the nearest target goes first. Objects that were allocated
 * together tend to point at each other, and a search that stays among them stays in the cache. So
 * does all that later goes from nodes to numbers. */
static void lay_row(const struct graph *graph, uint32_t node, struct step *steps)
{
    struct edge_row row = edges_of(graph, node);
    size_t nearest = 0;
    uint32_t least = UINT32_MAX;
    if (!row.count)
        return;
    for (size_t i = 0; i < row.count; i++) {
        uint32_t target = edge_target(row.items[i]);
        __builtin_prefetch(
            &graph->first_edges.items[coming_target(graph, &row.items[i], FAR_LOOKAHEAD)]);
        steps[i] = (struct step){.target = target, .onward = first_step(graph, target)};
        if (distance(node, target) < least) {
            least = distance(node, target);
            nearest = i;
        }
    }
    struct step first = steps[nearest];
    steps[nearest] = steps[0];
    steps[0] = first;
    steps[row.count - 1].is_last = true;
}

static void prefetch_step(const struct search *search, uint32_t step)
{
    __builtin_prefetch(&search->steps[step == NO_STEP ? 0 : step]);
}

static bool is_visited(const struct search *search, uint32_t node)
{
    return search->visited[node / 8] >> node % 8 & 1;
}

static uint32_t visit(struct search *search, uint32_t node, uint32_t first, uint32_t parent)
{
    uint32_t number = ++search->tree->count;
    search->visited[node / 8] |= (uint8_t)(1U << node % 8);
    search->tree->nodes[number] = node;
    search->tree->parents[number] = parent;
    search->untried[number] = first;
    /* Which target is new is not known yet, and asking takes longer than fetching several. */
    for (uint32_t i = 0; first != NO_STEP && i < SIBLINGS_FETCHED; i++) {
        const struct step *step = &search->steps[first + i];
        prefetch_step(search, step->onward);
        __builtin_prefetch(&search->visited[step->target / 8]);
        if (step->is_last)
            break;
    }
    return number;
}

/* The way back from a deep search mostly leads through the numbers just below, whose remaining
 * steps have long left the cache. */
static uint32_t retreat(const struct search *search, uint32_t number)
{
    if (number > LOOKAHEAD)
        prefetch_step(search, search->untried[number - LOOKAHEAD]);
    return search->tree->parents[number];
}

static void search_from(struct search *search, uint32_t entry, uint32_t first)
{
    for (uint32_t at = visit(search, entry, first, 0); at;) {
        uint32_t *untried = &search->untried[at];
        if (*untried == NO_STEP) {
            at = retreat(search, at);
            continue;
        }
        struct step step = search->steps[*untried];
        *untried = step.is_last ? NO_STEP : *untried + 1;
        if (!is_visited(search, step.target))
            at = visit(search, step.target, step.onward, at);
    }
}

bool number_depth_first(const struct graph *graph, uint32_t entry, struct numbering *tree)
{
    size_t room = (size_t)graph_node_count(graph) + 2;
    *tree = (struct numbering){.numbers = node_array(room, sizeof(uint32_t)),
                               .nodes = node_array(room, sizeof(uint32_t)),
                               .parents = node_array(room, sizeof(uint32_t))};
    struct search search = {.tree = tree,
                            .steps = node_array(graph->edges.count + 1, sizeof(struct step)),
                            .untried = node_array(room, sizeof(uint32_t)),
                            .visited = node_array(room / 8 + 1, 1)};
    bool ok = tree->numbers && tree->nodes && tree->parents && search.steps && search.untried &&
              search.visited;
    if (ok) {
        for (uint32_t node = 0; node < graph_node_count(graph); node++)
            lay_row(graph, node, &search.steps[graph->first_edges.items[node]]);
        search_from(&search, entry, first_step(graph, entry));
        /* Afterwards, when the cache misses can overlap. */
        for (uint32_t number = 1; number <= tree->count; number++)
            tree->numbers[tree->nodes[number]] = number;
    }
    free(search.steps);
    free(search.untried);
    free(search.visited);
    return ok;
}

void numbering_free(struct numbering *tree)
{
    free(tree->numbers);
    free(tree->nodes);
    free(tree->parents);
    *tree = (struct numbering){0};
}
