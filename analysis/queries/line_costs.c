#include "analysis/queries/line_costs.h"

#include <string.h>

#include "analysis/counts/line_counts.h"
#include "analysis/model/names.h"

struct builder {
    line_costs *costs;
    const struct profile *profile;
    const struct pattern *pattern;
    struct intern_table keys; /* their ids are index + 1 */
    struct map verdicts;      /* a name's address to 1 + whether the pattern matches it */
    frame_list frames;
    size_t stacks_seen;
    bool failed;
};

/* Of a file, or of the function that has this name. */
static bool matches(struct builder *builder, const char *name, const struct function *function)
{
    uint64_t verdict = map_get(&builder->verdicts, (uintptr_t)name);
    if (!verdict) {
        verdict = 1 + (function ? function_matches(function, builder->pattern)
                                : pattern_matches(builder->pattern, name));
        builder->failed |= !map_put(&builder->verdicts, (uintptr_t)name, verdict);
    }
    return verdict == 2;
}

/* NULL for a line that is not wanted, and after a failure. */
static struct line_cost *cost_of(struct builder *builder, const struct line *line)
{
    const struct function *function = &builder->profile->functions.items[line->function];
    if (!*line->file || !line->number ||
        !(matches(builder, function->name, function) || matches(builder, line->file, NULL)))
        return NULL;
    uint64_t key[] = {(uintptr_t)line->file, line->number};
    struct line_cost cost = {
        .file = line->file, .number = line->number, .function = line->function};
    uint32_t id = 0;
    builder->failed = builder->failed || !intern_bytes(&builder->keys, key, sizeof key, &id) ||
                      (id > builder->costs->count && !ARRAY_PUSH(builder->costs, cost));
    return builder->failed ? NULL : &builder->costs->items[id - 1];
}

static void add_stack(struct builder *builder, enum measure_kind kind, double value)
{
    builder->stacks_seen++;
    for (size_t i = 0; i < builder->frames.count; i++) {
        struct line_cost *cost = cost_of(builder, builder->frames.items[i]);
        if (!cost)
            continue;
        cost->total[kind] += cost->last_stack == builder->stacks_seen ? 0 : value;
        cost->self[kind] += i + 1 == builder->frames.count ? value : 0;
        cost->last_stack = builder->stacks_seen;
    }
}

static void add_measure(struct builder *builder, enum measure_kind kind, bool native)
{
    struct frame_style style = frame_style_for(kind, native, false);
    ARRAY_EACH(row, &builder->profile->measures[kind].rows) {
        builder->failed |= !stack_frames(builder->profile, style, row->stack, &builder->frames);
        if (builder->failed)
            return;
        add_stack(builder, kind, row->value);
    }
}

static void add_counts(struct builder *builder)
{
    line_count_list counts = {0};
    builder->failed |= !line_counts_build(&counts, builder->profile);
    ARRAY_EACH(count, &counts) {
        struct line_cost *cost = cost_of(builder, &count->line);
        if (!cost)
            continue;
        cost->executions += count->executions;
        cost->instructions += count->instructions;
    }
    ARRAY_FREE(&counts);
}

static int compare_positions(const void *a, const void *b)
{
    const struct line_cost *one = a, *other = b;
    return one->file != other->file ? strcmp(one->file, other->file)
                                    : COMPARE(one->number, other->number);
}

bool line_costs_build(line_costs *costs, const struct profile *profile,
                      const struct pattern *pattern, bool native)
{
    struct builder builder = {.costs = costs, .profile = profile, .pattern = pattern};
    for (int kind = MEASURE_CPU; kind < MEASURE_COUNT; kind++)
        if (kind != MEASURE_COLLECTIONS)
            add_measure(&builder, (enum measure_kind)kind, native);
    add_counts(&builder);
    intern_table_free(&builder.keys);
    map_free(&builder.verdicts);
    ARRAY_FREE(&builder.frames);
    ARRAY_SORT(costs, compare_positions);
    return !builder.failed;
}
