#include "analysis/queries/call_tree.h"

#include <string.h>

#include "analysis/model/sites.h"
#include "base/common.h"

struct builder {
    struct call_tree *tree;
    const struct profile *profile;
    struct frame_style style;
    struct map children;
    bool failed;
};

/* The node that already stands for a call of `function`, if that completes a second turn of a
 * cycle; else 0. */
static uint32_t earlier_turn(const struct call_tree *tree, uint32_t parent, uint32_t function)
{
    uint32_t functions[2 * LONGEST_CYCLE] = {function}, nodes[2 * LONGEST_CYCLE] = {0};
    size_t count = 1;
    for (uint32_t at = parent; at && count < COUNT_OF(nodes); at = tree->nodes.items[at].parent) {
        nodes[count] = at;
        functions[count++] = tree->nodes.items[at].function;
    }
    return nodes[repeated_cycle(functions, count)];
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function)
{
    struct call_tree *tree = builder->tree;
    uint32_t child = (uint32_t)map_get(&builder->children, map_pair(parent, function));
    if (child)
        return child;
    child = builder->style.collapse ? earlier_turn(tree, parent, function) : 0;
    tree->has_folded |= child != 0;
    if (!child) {
        struct call_node node = {
            .function = function, .parent = parent, .depth = tree->nodes.items[parent].depth + 1};
        child = (uint32_t)tree->nodes.count;
        builder->failed |= !ARRAY_PUSH(&tree->nodes, node);
    }
    builder->failed |= !map_put(&builder->children, map_pair(parent, function), child);
    return builder->failed ? 0 : child;
}

static uint32_t descend_location(struct builder *builder, uint32_t node, uint32_t location)
{
    const struct profile *profile = builder->profile;
    const struct line *line = location_outermost(profile, location);
    for (uint32_t i = 0; i < profile->locations.items[location].line_count; i++)
        if (frame_is_shown(profile, builder->style, line - i))
            node = child_of(builder, node, (line - i)->function);
    return node;
}

/* Gives each stack that the measure needs its node. Parents have lower ids, so one pass does it. */
static void place_stacks(struct builder *builder, const struct measure *measure, uint32_t *nodes)
{
    const struct profile *profile = builder->profile;
    const struct stack_node *stacks = profile->stacks.items;
    ARRAY_EACH(row, &measure->rows)
        for (uint32_t at = stack_cut(profile, builder->style, row->stack); at && !nodes[at];
             at = stacks[at].parent)
            nodes[at] = UINT32_MAX;
    for (size_t at = 1; at < profile->stacks.count; at++)
        if (nodes[at])
            nodes[at] = descend_location(builder, nodes[stacks[at].parent], stacks[at].location);
}

static uint32_t node_of_site(const struct builder *builder, uint32_t stack, uint32_t id)
{
    const struct call_node *all = builder->tree->nodes.items;
    uint32_t blamed = site_own_line(stack_site(builder->profile, builder->style, stack))->function;
    while (all[id].parent && all[id].function != blamed)
        id = all[id].parent;
    return id;
}

static void add_weights(struct builder *builder, const struct measure *measure,
                        const uint32_t *nodes)
{
    const struct profile *profile = builder->profile;
    ARRAY_EACH(row, &measure->rows) {
        uint32_t stack = stack_cut(profile, builder->style, row->stack);
        uint32_t id = nodes[stack];
        if (!id)
            id = child_of(builder, 0, stack_leaf(profile, builder->style, stack)->function);
        if (builder->style.cut_at_site &&
            (builder->style.cut_collector || !stack_is_in_collector(profile, stack)))
            id = node_of_site(builder, stack, id);
        builder->failed |= !ARRAY_PUSH(&builder->tree->row_nodes, id);
        struct call_node *node = &builder->tree->nodes.items[id];
        node->self += row->value;
        node->self_objects += row->objects;
        node->self_variance += row->variance;
        node->self_samples += row->samples;
    }
    struct call_node *all = builder->tree->nodes.items;
    for (size_t id = builder->tree->nodes.count - 1; id > 0; id--) {
        all[id].total += all[id].self;
        all[id].total_samples += all[id].self_samples;
        all[all[id].parent].total += all[id].total;
        all[all[id].parent].total_samples += all[id].total_samples;
    }
}

static int compare_siblings(const void *left, const void *right, void *nodes)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct call_node *all = nodes;
    int order = COMPARE(all[b].total, all[a].total);
    return order ? order : COMPARE(a, b);
}

/* Most nodes have one child or none, so each family is sorted by itself. */
static bool link_children(struct call_tree *tree)
{
    struct call_node *all = tree->nodes.items;
    for (uint32_t id = (uint32_t)tree->nodes.count - 1; id > 0; id--) {
        if (!all[id].total_samples)
            continue;
        all[id].next_sibling = all[all[id].parent].first_child;
        all[all[id].parent].first_child = id;
    }
    ARRAY(uint32_t) family = {0};
    bool ok = true;
    ARRAY_EACH(parent, &tree->nodes) {
        family.count = 0;
        for (uint32_t id = parent->first_child; id && ok; id = all[id].next_sibling)
            ok = ARRAY_PUSH(&family, id);
        if (family.count < 2 || !ok)
            continue;
        qsort_r(family.items, family.count, sizeof *family.items, compare_siblings, all);
        parent->first_child = family.items[0];
        for (size_t i = 0; i < family.count; i++)
            all[family.items[i]].next_sibling = i + 1 < family.count ? family.items[i + 1] : 0;
    }
    ARRAY_FREE(&family);
    return ok;
}

bool call_tree_build(struct call_tree *tree, const struct profile *profile,
                     const struct measure *measure, struct frame_style style)
{
    struct builder builder = {.tree = tree, .profile = profile, .style = style};
    *tree = (struct call_tree){0};
    uint32_t *nodes = calloc(profile->stacks.count, sizeof *nodes);
    bool ok = nodes && ARRAY_PUSH(&tree->nodes, (struct call_node){0});
    if (ok) {
        place_stacks(&builder, measure, nodes);
        add_weights(&builder, measure, nodes);
    }
    free(nodes);
    map_free(&builder.children);
    return ok && !builder.failed && link_children(tree);
}

void call_tree_free(struct call_tree *tree)
{
    ARRAY_FREE(&tree->nodes);
    ARRAY_FREE(&tree->row_nodes);
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t node, bool descend)
{
    const struct call_node *all = tree->nodes.items;
    if (descend && all[node].first_child)
        return all[node].first_child;
    while (node && !all[node].next_sibling)
        node = all[node].parent;
    return all[node].next_sibling;
}

static int compare_costs(const void *left, const void *right, void *profile)
{
    const struct function_cost *a = left, *b = right;
    const struct function *functions = ((const struct profile *)profile)->functions.items;
    int order = COMPARE(b->self, a->self);
    order = order ? order : COMPARE(b->total, a->total);
    order = order ? order : strcmp(functions[a->function].name, functions[b->function].name);
    return order ? order : COMPARE(a->function, b->function);
}

/* `on_path` counts each function's frames between the root and the current node. */
static void sum_by_function(const struct call_tree *tree, struct function_cost *costs,
                            uint32_t *on_path)
{
    const struct call_node *all = tree->nodes.items;
    uint32_t previous = 0;
    for (uint32_t id = call_tree_next(tree, 0, true); id; id = call_tree_next(tree, id, true)) {
        const struct call_node *node = &all[id];
        for (; previous != node->parent; previous = all[previous].parent)
            on_path[all[previous].function]--;
        struct function_cost *cost = &costs[node->function];
        cost->self += node->self;
        cost->self_objects += node->self_objects;
        cost->self_variance += node->self_variance;
        cost->self_samples += node->self_samples;
        if (on_path[node->function]++ == 0) {
            cost->total += node->total;
            cost->total_samples += node->total_samples;
        }
        previous = id;
    }
}

bool function_costs_of_tree(function_costs *costs, const struct profile *profile,
                            const struct call_tree *tree)
{
    size_t count = profile->functions.count;
    uint32_t *on_path = calloc(count, sizeof *on_path);
    *costs = (function_costs){calloc(count, sizeof *costs->items), 0, count};
    bool ok = on_path && costs->items;
    if (ok)
        sum_by_function(tree, costs->items, on_path);
    free(on_path);
    if (!ok)
        return false;
    for (uint32_t function = 0; function < count; function++) {
        costs->items[function].function = function;
        const struct function *entry = &profile->functions.items[function];
        if (costs->items[function].total_samples || (entry->calls && !entry->is_hidden))
            costs->items[costs->count++] = costs->items[function];
    }
    qsort_r(costs->items, costs->count, sizeof *costs->items, compare_costs, (void *)profile);
    return true;
}

bool function_costs_build(function_costs *costs, const struct profile *profile,
                          const struct measure *measure, struct frame_style style)
{
    struct call_tree tree;
    *costs = (function_costs){0};
    bool ok = call_tree_build(&tree, profile, measure, style) &&
              function_costs_of_tree(costs, profile, &tree);
    call_tree_free(&tree);
    return ok;
}
