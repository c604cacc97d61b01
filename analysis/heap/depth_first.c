/* Each step down depends on the one before, so the time is that of waiting for memory. */
#include "analysis/heap/depth_first.h"

enum {
    SIBLINGS_FETCHED = 4,
};

/* The edges of a node that are still to be tried. */
struct rest {
    uint32_t position, number;
};

struct search {
    uint32_t *words, *parents;
    uint32_t count;
    struct rest *stack;
    size_t depth;
};

/* Which target is new is not known yet, and asking in turn takes longer than fetching several. It
 * must be inlined, or the compiler drops it as having no effect. */
static inline __attribute__((always_inline)) void fetch_targets(const uint32_t *words,
                                                                uint32_t position)
{
    for (uint32_t at = position; at < position + SIBLINGS_FETCHED; at++) {
        const uint32_t *head = &words[word_value(words[at])];
        __builtin_prefetch(head, 1);
        __builtin_prefetch(head + SIBLINGS_FETCHED - 1, 1);
        if (word_ends_row(words[at]))
            break;
    }
}

/* The way back from a deep search leads through rows that have long left the cache. */
static struct rest retreat(struct search *search)
{
    if (search->depth > FAR_LOOKAHEAD) {
        __builtin_prefetch(&search->words[search->stack[search->depth - FAR_LOOKAHEAD].position]);
        fetch_targets(search->words, search->stack[search->depth - LOOKAHEAD].position);
    }
    return search->stack[--search->depth];
}

/* Tries one edge, and returns what to try next; its position is 0 at the end of a row. */
static struct rest step(struct search *search, struct rest rest)
{
    uint32_t *words = search->words, *edge = &words[rest.position];
    uint32_t head = word_value(*edge), known = word_value(words[head]);
    word_set_value(edge, known);
    rest.position = word_ends_row(*edge) ? 0 : rest.position + 1;
    if (known)
        return rest;
    uint32_t number = ++search->count;
    word_set_value(&words[head], number);
    search->parents[number] = rest.number;
    if (word_ends_row(words[head]))
        return rest;
    fetch_targets(words, head + 1);
    if (rest.position)
        search->stack[search->depth++] = rest;
    return (struct rest){head + 1, number};
}

uint32_t number_depth_first(struct rows *rows, uint32_t *parents)
{
    struct search search = {.words = rows->words,
                            .stack = node_array(rows->node_count, sizeof(struct rest))};
    if (!search.stack)
        return 0;
    search.parents = parents;
    search.count = 1;
    word_set_value(&rows->words[rows->entry], search.count);
    if (!word_ends_row(rows->words[rows->entry]))
        search.stack[search.depth++] = (struct rest){rows->entry + 1, search.count};
    while (search.depth)
        for (struct rest rest = retreat(&search); rest.position;)
            rest = step(&search, rest);
    free(search.stack);
    return search.count;
}
