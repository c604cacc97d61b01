#include "analysis/queries/difference.h"

#include <math.h>

struct merger {
    struct profile *merged;
    struct map locations_by_name;
    struct map stacks_by_step;
};

/* The newer function lends the two its source position. 0 when memory ran out. */
static uint32_t location_named(struct merger *merger, const struct function *function)
{
    struct profile *merged = merger->merged;
    const char *name = intern_copy(&merged->text, function->name);
    if (!name)
        return 0;
    uint32_t location = (uint32_t)map_get(&merger->locations_by_name, (uintptr_t)name);
    if (location)
        return location;
    location = profile_add_marker(merged, name);
    const char *file = intern_copy(&merged->text, function->file);
    if (!location || !file || !map_put(&merger->locations_by_name, (uintptr_t)name, location))
        return 0;
    struct function *copy =
        &merged->functions.items[location_outermost(merged, location)->function];
    copy->file = file;
    copy->short_file = file + (short_file_of(function) - function->file);
    copy->line = function->line;
    return location;
}

static uint32_t stack_under(struct merger *merger, uint32_t parent, const struct function *function)
{
    struct stack_node node = {parent, location_named(merger, function)};
    uint64_t step = map_pair(parent, node.location);
    uint32_t stack = (uint32_t)map_get(&merger->stacks_by_step, step);
    if (stack || !node.location)
        return stack;
    stack = (uint32_t)merger->merged->stacks.count;
    bool ok =
        ARRAY_PUSH(&merger->merged->stacks, node) && map_put(&merger->stacks_by_step, step, stack);
    return ok ? stack : 0;
}

static bool merge_side(struct merger *merger, struct measure *side, const struct profile *profile,
                       enum measure_kind kind, struct frame_style style)
{
    struct call_tree tree;
    bool ok = call_tree_build(&tree, profile, &profile->measures[kind], style);
    uint32_t *stacks = ok ? calloc(tree.nodes.count, sizeof *stacks) : NULL;
    ok = stacks != NULL;
    for (size_t id = 1; ok && id < tree.nodes.count; id++) {
        const struct call_node *node = &tree.nodes.items[id];
        stacks[id] =
            stack_under(merger, stacks[node->parent], &profile->functions.items[node->function]);
        struct weight weight = {
            stacks[id], 0, node->self_samples, node->self, node->self_objects, node->self_variance};
        ok = stacks[id] && (!weight.samples || measure_add(side, weight));
    }
    free(stacks);
    call_tree_free(&tree);
    return ok;
}

static bool subtract_sides(struct difference *difference, enum measure_kind kind)
{
    struct profile *merged = &difference->merged;
    double *changes = calloc(merged->stacks.count, sizeof *changes);
    if (!changes)
        return false;
    ARRAY_EACH(row, &difference->sides[AFTER].rows)
        changes[row->stack] += row->value;
    ARRAY_EACH(row, &difference->sides[BEFORE].rows)
        changes[row->stack] -= row->value;
    bool ok = true;
    for (uint32_t stack = 1; ok && stack < merged->stacks.count; stack++) {
        struct weight weight = {.stack = stack, .samples = 1, .value = round(changes[stack])};
        ok = weight.value == 0 || measure_add(&merged->measures[kind], weight);
    }
    free(changes);
    return ok;
}

bool difference_build(struct difference *difference, const struct profile *before,
                      const struct profile *after, enum measure_kind kind, struct frame_style style)
{
    struct error ignored;
    struct merger merger = {.merged = &difference->merged};
    *difference = (struct difference){0};
    bool ok = profile_init(&difference->merged, &ignored) &&
              merge_side(&merger, &difference->sides[AFTER], after, kind, style) &&
              merge_side(&merger, &difference->sides[BEFORE], before, kind, style) &&
              subtract_sides(difference, kind);
    map_free(&merger.locations_by_name);
    map_free(&merger.stacks_by_step);
    return ok;
}

static int compare_changes(const void *left, const void *right)
{
    const struct function_change *a = left, *b = right;
    int order = COMPARE(fabs(change_of(b->self)), fabs(change_of(a->self)));
    order = order ? order : COMPARE(fabs(change_of(b->total)), fabs(change_of(a->total)));
    return order ? order : COMPARE(a->function, b->function);
}

static bool add_side(const struct difference *difference, enum side side,
                     struct function_change *by_function)
{
    const struct measure *measure = &difference->sides[side];
    function_costs costs;
    bool ok = function_costs_build(&costs, &difference->merged, measure, (struct frame_style){0});
    ARRAY_EACH(cost, &costs) {
        struct function_change *change = &by_function[cost->function];
        change->function = cost->function;
        change->self[side] = cost->self;
        change->total[side] = cost->total;
        change->standard_error = hypot(change->standard_error, sqrt(cost->self_variance));
    }
    ARRAY_FREE(&costs);
    return ok;
}

bool difference_by_function(const struct difference *difference, function_changes *changes)
{
    size_t count = difference->merged.functions.count;
    struct function_change *all = calloc(count, sizeof *all);
    *changes = (function_changes){all, 0, count};
    if (!all || !add_side(difference, BEFORE, all) || !add_side(difference, AFTER, all))
        return false;
    for (size_t i = 0; i < count; i++)
        if (round(change_of(all[i].self)) != 0 || round(change_of(all[i].total)) != 0)
            all[changes->count++] = all[i];
    ARRAY_SORT(changes, compare_changes);
    return true;
}

void difference_free(struct difference *difference)
{
    profile_free(&difference->merged);
    for (int side = 0; side < SIDE_COUNT; side++)
        measure_free(&difference->sides[side]);
}
