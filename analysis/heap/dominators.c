/* Works on depth-first numbers, in two steps: semidominators, as Lengauer and Tarjan define them
 * ("A fast algorithm for finding dominators in a flowgraph", 1979), and from those the dominators,
 * as in Georgiadis's Semi-NCA. No node or edge costs more than a logarithm. */
#include "analysis/heap/dominators.h"

#include <string.h>

#include "analysis/heap/depth_first.h"

enum {
    FAN_BITS = 4,
    FAN = 1 << FAN_BITS,
    MAX_LEVELS = 32 / FAN_BITS + 1,
};

/* For each node that is done, the least semidominator among it and its ancestors that are done.
 *
 * A subtree is a range of numbers, so a finished node lowers a range. An entry on level k bounds
 * FAN^k numbers at once, and a node's value is the least of the entries above it. Unlike the links
 * of the usual forest, these can all be fetched ahead, and only the lowest levels miss the cache.
 */
struct minima {
    uint32_t *entries;
    size_t starts[MAX_LEVELS];
    unsigned level_count;
};

static uint32_t lesser(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* The lowest level starts as zeros. */
static bool minima_start(struct minima *minima, uint32_t count)
{
    size_t total = 0, lowest = (size_t)count + 2;
    *minima = (struct minima){0};
    for (size_t last = lowest - 1; last; last /= FAN) {
        minima->starts[minima->level_count++] = total;
        total += last + 1;
    }
    minima->entries = node_array(total, sizeof *minima->entries);
    if (minima->entries)
        memset(minima->entries + lowest, 0xff, (total - lowest) * sizeof *minima->entries);
    return minima->entries != NULL;
}

static void minima_lower(struct minima *minima, uint32_t start, uint32_t end, uint32_t value)
{
    for (unsigned level = 0; start < end; level++) {
        uint32_t *entries = minima->entries + minima->starts[level];
        for (; start < end && start % FAN; start++)
            entries[start] = lesser(entries[start], value);
        for (; start < end && end % FAN; end--)
            entries[end - 1] = lesser(entries[end - 1], value);
        start /= FAN;
        end /= FAN;
    }
}

static uint32_t minima_at(const struct minima *minima, uint32_t number)
{
    uint32_t least = NO_NODE;
    for (unsigned level = 0; level < minima->level_count; level++, number /= FAN)
        least = lesser(least, minima->entries[minima->starts[level] + number]);
    return least;
}

static uint32_t find_semidominator(const struct minima *minima, const struct sources *sources,
                                   uint32_t number, uint32_t parent)
{
    uint32_t semi = parent;
    for (uint32_t i = sources->first[number]; i < sources->first[number + 1]; i++) {
        uint32_t coming = sources->items[i < LOOKAHEAD ? i : i - LOOKAHEAD];
        __builtin_prefetch(&minima->entries[coming]);
        __builtin_prefetch(&minima->entries[minima->starts[1] + coming / FAN]);
        uint32_t source = sources->items[i], least = minima_at(minima, source);
        semi = lesser(semi, source > number ? least : source);
    }
    return semi;
}

/* `semis` may be `sources->first + 1`: an entry there is written only once it is done with. */
static bool find_semidominators(const struct numbering *tree, const struct sources *sources,
                                uint32_t *semis)
{
    struct minima minima;
    if (!minima_start(&minima, tree->count))
        return false;
    /* Until a node is done, its own entry has the end of its subtree, or 0 for a leaf. */
    uint32_t *own = minima.entries;
    for (uint32_t number = tree->count, next_end = 0; number > 1; number--) {
        uint32_t parent = tree->parents[number];
        uint32_t end = own[number] ? own[number] : number + 1;
        own[parent] = own[parent] ? own[parent] : end;
        uint32_t semi = find_semidominator(&minima, sources, number, parent);
        semis[number] = own[number] = semi;
        /* The first child's subtree, often nearly all, may be low enough already. And the number
         * just below, as all along a list, can improve on no later node's parent. */
        bool skips_child = end > number + 1 && semis[number + 1] <= semi;
        if (semi != number - 1)
            minima_lower(&minima, skips_child ? next_end : number + 1, end, semi);
        next_end = end;
    }
    free(own);
    return true;
}

/* A node's dominator is the last among its parent and that one's dominators which is not past its
 * semidominator. The search is replayed with those in a sorted chain. Each node overwrites one link
 * and puts it back when the search leaves. Replaces each semidominator by the dominator. */
static bool find_immediate(const struct numbering *tree, uint32_t *semis)
{
    struct step {
        uint32_t depth, overwritten;
    } *steps = node_array((size_t)tree->count + 1, sizeof *steps);
    uint32_t *chain = node_array(tree->count, sizeof *chain);
    bool ok = steps && chain;
    if (ok)
        chain[0] = 1;
    for (uint32_t number = 2; ok && number <= tree->count; number++) {
        uint32_t parent = tree->parents[number], semi = semis[number];
        for (uint32_t left = number - 1; left != parent; left = tree->parents[left])
            chain[steps[left].depth] = steps[left].overwritten;
        size_t depth = steps[parent].depth + 1;
        if (semi != parent)
            PARTITION_POINT(depth, steps[parent].depth, chain[depth] <= semi);
        semis[number] = chain[depth - 1];
        steps[number] = (struct step){(uint32_t)depth, chain[depth]};
        chain[depth] = number;
    }
    free(steps);
    free(chain);
    return ok;
}

/* Leaves the search's own tree, without `nodes`, and the edges that are not part of it. */
static bool search_graph(struct graph *graph, uint32_t entry, struct numbering *tree,
                         struct sources *sources)
{
    struct rows rows;
    if (!rows_from_graph(graph, entry, &rows))
        return false;
    tree->parents = node_array((size_t)rows.node_count + 1, sizeof *tree->parents);
    tree->count = tree->parents ? number_depth_first(&rows, tree->parents) : 0;
    bool ok = tree->count && rows_find_sources(&rows, tree->count, sources);
    tree->numbers = rows_into_numbers(&rows);
    return ok;
}

static bool list_nodes(struct numbering *tree, uint32_t node_count)
{
    tree->nodes = node_array((size_t)tree->count + 1, sizeof *tree->nodes);
    for (uint32_t node = 0; tree->nodes && node < node_count; node++)
        tree->nodes[tree->numbers[node]] = node;
    return tree->nodes != NULL;
}

bool dominators_find(struct graph *graph, uint32_t entry, struct numbering *tree)
{
    uint32_t node_count = graph_node_count(graph);
    struct sources sources = {0};
    *tree = (struct numbering){0};
    bool ok = search_graph(graph, entry, tree, &sources) &&
              find_semidominators(tree, &sources, sources.first + 1);
    free(sources.items);
    ok = ok && find_immediate(tree, sources.first + 1);
    if (ok)
        memcpy(tree->parents + 2, sources.first + 3, (tree->count - 1) * sizeof *tree->parents);
    free(sources.first);
    ok = ok && list_nodes(tree, node_count);
    if (!ok)
        numbering_free(tree);
    return ok;
}
