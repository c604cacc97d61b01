#include "analysis/heap/rows.h"

enum {
    BATCH_WORDS = 512,
};

/* Some edges of numbered nodes. Loops over a batch have no branch that waits for memory, so their
 * cache misses overlap. */
struct batch {
    uint32_t next;   /* the position at which the following batch starts */
    uint32_t source; /* of the row that this lies in */
    size_t count;
    uint32_t targets[BATCH_WORDS], sources[BATCH_WORDS];
};

static uint32_t position_of(const struct graph *graph, uint32_t node)
{
    return 1 + node + graph->first_edges.items[node];
}

static uint32_t distance(uint32_t node, uint32_t other)
{
    return node < other ? other - node : node - other;
}

/* Any order of edges will do, so the nearest target goes first. Objects that were allocated
 * together tend to point at each other, and a search that stays among them stays in the cache. So
 * does all that later goes from nodes to numbers. */
static void lay_row(const struct graph *graph, uint32_t node, uint32_t *head)
{
    struct edge_row row = edges_of(graph, node);
    uint32_t *edges = head + 1;
    size_t nearest = 0;
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < row.count; i++) {
        uint32_t target = edge_target(row.items[i]), away = distance(node, target);
        __builtin_prefetch(
            &graph->first_edges.items[coming_target(graph, &row.items[i], FAR_LOOKAHEAD)]);
        edges[i] = position_of(graph, target) << 1;
        nearest = away < least ? i : nearest;
        least = away < least ? away : least;
    }
    if (row.count) {
        uint32_t first = edges[nearest];
        edges[nearest] = edges[0];
        edges[0] = first;
    }
    head[row.count] |= 1;
}

bool rows_from_graph(struct graph *graph, uint32_t entry, struct rows *rows)
{
    uint32_t nodes = graph_node_count(graph);
    size_t words = 1 + nodes + graph->edges.count;
    *rows = (struct rows){.words = words <= INT32_MAX ? node_array(words, sizeof(uint32_t)) : NULL,
                          .word_count = (uint32_t)words,
                          .node_count = nodes,
                          .entry = position_of(graph, entry)};
    if (rows->words) {
        rows->words[0] = 1;
        for (uint32_t node = 0; node < nodes; node++)
            lay_row(graph, node, &rows->words[position_of(graph, node)]);
    }
    graph_free(graph);
    return rows->words != NULL;
}

/* False at the end of the rows. */
static bool next_batch(const struct rows *rows, struct batch *batch)
{
    uint32_t start = batch->next, source = batch->source;
    uint32_t end = rows->word_count - start > BATCH_WORDS ? start + BATCH_WORDS : rows->word_count;
    size_t count = 0;
    for (uint32_t at = start; at < end; at++) {
        uint32_t value = word_value(rows->words[at]);
        bool is_head = word_ends_row(rows->words[at - 1]);
        source = is_head ? value : source;
        batch->targets[count] = value;
        batch->sources[count] = source;
        count += !is_head & (value != 0) & (source != 0);
    }
    batch->next = end;
    batch->source = source;
    batch->count = count;
    return start < end;
}

static void count_sources(const struct rows *rows, uint32_t *counts)
{
    for (struct batch batch = {.next = 1}; next_batch(rows, &batch);)
        for (size_t i = 0; i < batch.count; i++)
            counts[batch.targets[i]]++;
}

/* Moves each target's entry in `first` from the end of its sources to their start. */
static void fill_sources(const struct rows *rows, struct sources *sources)
{
    uint32_t places[BATCH_WORDS];
    for (struct batch batch = {.next = 1}; next_batch(rows, &batch);) {
        for (size_t i = 0; i < batch.count; i++) {
            places[i] = --sources->first[batch.targets[i]];
            __builtin_prefetch(&sources->items[places[i]], 1);
        }
        for (size_t i = 0; i < batch.count; i++)
            sources->items[places[i]] = batch.sources[i];
    }
}

bool rows_find_sources(const struct rows *rows, uint32_t count, struct sources *sources)
{
    *sources = (struct sources){.first = node_array((size_t)count + 2, sizeof(uint32_t))};
    if (!sources->first)
        return false;
    count_sources(rows, sources->first);
    for (uint32_t number = 1; number <= count + 1; number++)
        sources->first[number] += sources->first[number - 1];
    sources->items = node_array((size_t)sources->first[count] + 1, sizeof(uint32_t));
    if (sources->items)
        fill_sources(rows, sources);
    return sources->items != NULL;
}

uint32_t *rows_into_numbers(struct rows *rows)
{
    uint32_t *words = rows->words;
    bool is_head = true;
    for (uint32_t at = 1, node = 0; at < rows->word_count; at++) {
        uint32_t word = words[at];
        words[node] = word_value(word);
        node += is_head;
        is_head = word_ends_row(word);
    }
    rows->words = NULL;
    uint32_t *shrunk = realloc(words, rows->node_count * sizeof *words);
    return shrunk ? shrunk : words;
}
