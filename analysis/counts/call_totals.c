#include "analysis/counts/call_totals.h"

#include <stdio.h>
#include <string.h>

#include "include/rtprof.h"

bool call_cost_is_recorded(const struct profile *profile, enum call_cost cost)
{
    return cost < COST_CPU_NS || (profile->settings.calls &
                                  (cost == COST_CPU_NS ? RTPROF_CALLS_CPU : RTPROF_CALLS_MEMORY));
}

static void add_costs(double *costs, const struct call_pair *pair, double sign)
{
    for (int cost = 0; cost < COST_COUNT; cost++)
        costs[cost] += sign * (double)pair->costs[cost];
}

static void add_to_functions(struct call_totals *totals, const struct call_pair *pair)
{
    struct called_function *callee = &totals->functions.items[pair->callee];
    callee->function = pair->callee;
    callee->total.calls += pair->calls;
    totals->root.calls += pair->calls;
    if (!pair->callee_level)
        add_costs(callee->total.costs, pair, 1);
    add_costs(callee->self, pair, 1);
    if (pair->caller)
        add_costs(totals->functions.items[pair->caller].self, pair, -1);
    else
        add_costs(totals->root.costs, pair, 1);
    for (int figure = 0; figure < MEMO_FIGURE_COUNT; figure++)
        callee->memo[figure] += pair->memo[figure];
}

static bool intern_name(struct call_totals *totals, const struct profile *profile,
                        uint32_t function, uint32_t level, uint32_t *id)
{
    const char *name = function ? function_name(profile, function) : ROOT_CALL_NAME;
    char *text = NULL;
    if (level && asprintf(&text, "%s@%u", name, level) < 0)
        return false;
    bool ok = intern_text(&totals->names, text ? text : name, id);
    free(text);
    return ok;
}

static bool add_to_edges(struct call_totals *totals, const struct profile *profile,
                         struct map *edge_ids, const struct call_pair *pair)
{
    uint32_t caller, callee;
    if (!intern_name(totals, profile, pair->caller, pair->caller_level, &caller) ||
        !intern_name(totals, profile, pair->callee, pair->callee_level, &callee))
        return false;
    uint64_t id = map_get(edge_ids, map_pair(caller, callee));
    if (!id) {
        struct call_edge edge = {.caller = interned_text(&totals->names, caller),
                                 .callee = interned_text(&totals->names, callee),
                                 .caller_function = pair->caller,
                                 .callee_function = pair->callee};
        id = totals->edges.count + 1;
        if (!ARRAY_PUSH(&totals->edges, edge) || !map_put(edge_ids, map_pair(caller, callee), id))
            return false;
    }
    totals->edges.items[id - 1].sum.calls += pair->calls;
    add_costs(totals->edges.items[id - 1].sum.costs, pair, 1);
    return true;
}

static int compare_functions(const void *left, const void *right)
{
    const struct called_function *a = left, *b = right;
    int order = COMPARE(b->self[COST_WALL_NS], a->self[COST_WALL_NS]);
    return order ? order : COMPARE(a->function, b->function);
}

static int compare_edges(const void *left, const void *right)
{
    const struct call_edge *a = left, *b = right;
    int order = COMPARE(b->sum.costs[COST_WALL_NS], a->sum.costs[COST_WALL_NS]);
    order = order ? order : strcmp(a->caller, b->caller);
    return order ? order : strcmp(a->callee, b->callee);
}

/* Running calls are read at slightly different moments, so callees can seem to outweigh
 * a caller. */
static void keep_called_functions(struct call_totals *totals, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct called_function function = totals->functions.items[i];
        for (int cost = 0; cost < COST_COUNT; cost++)
            if (cost != COST_HEAP_BYTES && function.self[cost] < 0)
                function.self[cost] = 0;
        if (function.function)
            totals->functions.items[totals->functions.count++] = function;
    }
}

bool call_totals_build(struct call_totals *totals, const struct profile *profile)
{
    const struct calls *calls = profile_calls(profile);
    *totals = (struct call_totals){0};
    if (!calls)
        return true;
    totals->functions.items = calloc(profile->functions.count, sizeof *totals->functions.items);
    if (!totals->functions.items)
        return false;
    totals->functions.capacity = profile->functions.count;
    struct map edge_ids = {0};
    bool ok = true;
    ARRAY_EACH(pair, &calls->pairs) {
        add_to_functions(totals, pair);
        ok = ok && add_to_edges(totals, profile, &edge_ids, pair);
    }
    map_free(&edge_ids);
    keep_called_functions(totals, profile->functions.count);
    ARRAY_SORT(&totals->functions, compare_functions);
    ARRAY_SORT(&totals->edges, compare_edges);
    return ok;
}

void call_totals_free(struct call_totals *totals)
{
    ARRAY_FREE(&totals->functions);
    ARRAY_FREE(&totals->edges);
    intern_table_free(&totals->names);
}
