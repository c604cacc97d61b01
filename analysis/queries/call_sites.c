#include "analysis/queries/call_sites.h"

#include <string.h>

#include "analysis/counts/calls.h"
#include "analysis/counts/line_counts.h"

struct builder {
    call_sites *sites;
    const struct profile *profile;
    struct intern_table keys; /* their ids are index + 1 */
    struct map counted_pairs; /* caller and callee to the id of one counted site */
    size_t *last_stacks;      /* by function: the last stack that it was seen in */
    size_t stacks_seen;
    frame_list frames;
};

/* NULL when memory ran out. Valid until the next call. */
static struct call_site *site_at(struct builder *builder, const struct line *line, uint32_t callee)
{
    uint64_t key[] = {map_pair(line->function, line->number), (uintptr_t)line->file, callee};
    uint32_t id;
    if (!intern_bytes(&builder->keys, key, sizeof key, &id) ||
        (id > builder->sites->count &&
         !ARRAY_PUSH(builder->sites, (struct call_site){.line = *line, .callee = callee})))
        return NULL;
    return &builder->sites->items[id - 1];
}

static struct line first_line_of(const struct profile *profile, uint32_t function)
{
    const struct function *entry = &profile->functions.items[function];
    return (struct line){function, entry->line, entry->file, entry->short_file};
}

static void add_exact_costs(struct call_site *site, const struct call_pair *pair, double sign)
{
    site->costs[EVENT_CALL_NS] += sign * (double)pair->costs[COST_WALL_NS];
    site->costs[EVENT_CALL_BYTES] += sign * (double)pair->costs[COST_ALLOCATED_BYTES];
}

/* Counted calls know no lines inside a function, so its own share goes on its first. */
static bool add_own_share(struct builder *builder, uint32_t function, const struct call_pair *pair,
                          double sign)
{
    struct line line = first_line_of(builder->profile, function);
    struct call_site *site = site_at(builder, &line, 0);
    if (site)
        add_exact_costs(site, pair, sign);
    return site != NULL;
}

static bool add_pair(struct builder *builder, const struct call_pair *pair)
{
    if (!add_own_share(builder, pair->callee, pair, 1))
        return false;
    if (!pair->caller)
        return true;
    struct line line = pair->line ? (struct line){pair->caller, pair->line, pair->file, NULL}
                                  : first_line_of(builder->profile, pair->caller);
    struct call_site *site = add_own_share(builder, pair->caller, pair, -1)
                                 ? site_at(builder, &line, pair->callee)
                                 : NULL;
    if (!site)
        return false;
    site->calls += pair->calls;
    add_exact_costs(site, pair, pair->callee_level == 0);
    return !site->calls || map_put(&builder->counted_pairs, map_pair(pair->caller, pair->callee),
                                   (uint64_t)(site - builder->sites->items) + 1);
}

/* The format has no call site without calls. So where a pair was counted at another line than its
 * samples show, the samples go there, and the count stays exact. */
static struct call_site *sampled_call(struct builder *builder, const struct line *line,
                                      uint32_t callee)
{
    struct call_site *site = site_at(builder, line, callee);
    uint64_t counted = map_get(&builder->counted_pairs, map_pair(line->function, callee));
    return site && !site->calls && counted ? &builder->sites->items[counted - 1] : site;
}

static bool add_stack(struct builder *builder, int kind, const struct weight *row)
{
    const frame_list *frames = &builder->frames;
    builder->stacks_seen++;
    for (size_t i = 0; i < frames->count; i++) {
        uint32_t callee = i + 1 < frames->count ? frames->items[i + 1]->function : 0;
        struct call_site *site = callee ? sampled_call(builder, frames->items[i], callee)
                                        : site_at(builder, frames->items[i], 0);
        if (!site)
            return false;
        builder->last_stacks[frames->items[i]->function] = builder->stacks_seen;
        site->samples += row->samples;
        if (!callee || builder->last_stacks[callee] != builder->stacks_seen)
            site->costs[kind] += row->value;
    }
    return true;
}

static bool add_samples(struct builder *builder, bool native, bool collapse)
{
    for (int kind = 0; kind < MEASURE_COUNT; kind++) {
        struct frame_style style = frame_style_for((enum measure_kind)kind, native, collapse);
        ARRAY_EACH(row, &builder->profile->measures[kind].rows)
            if (!stack_frames(builder->profile, style, row->stack, &builder->frames) ||
                !add_stack(builder, kind, row))
                return false;
    }
    return true;
}

static bool add_line_counts(struct builder *builder)
{
    line_count_list counts = {0};
    bool ok = line_counts_build(&counts, builder->profile);
    for (size_t i = 0; ok && i < counts.count; i++) {
        struct call_site *site = site_at(builder, &counts.items[i].line, 0);
        ok = site != NULL;
        if (!ok)
            break;
        site->costs[EVENT_EXECUTIONS] += (double)counts.items[i].executions;
        site->costs[EVENT_INSTRUCTIONS] += (double)counts.items[i].instructions;
    }
    ARRAY_FREE(&counts);
    return ok;
}

static int compare_sites(const void *a, const void *b)
{
    const struct call_site *one = a, *other = b;
    if (one->line.function != other->line.function)
        return COMPARE(one->line.function, other->line.function);
    if (one->line.file != other->line.file)
        return strcmp(one->line.file, other->line.file);
    return COMPARE(map_pair(one->line.number, one->callee),
                   map_pair(other->line.number, other->callee));
}

bool call_sites_build(call_sites *sites, const struct profile *profile, bool native, bool collapse)
{
    const struct calls *calls = profile_calls(profile);
    struct builder builder = {.sites = sites,
                              .profile = profile,
                              .last_stacks = calloc(profile->functions.count, sizeof(size_t))};
    bool ok = builder.last_stacks != NULL;
    for (size_t i = 0; ok && calls && i < calls->pairs.count; i++)
        ok = add_pair(&builder, &calls->pairs.items[i]);
    ok = ok && add_samples(&builder, native, collapse) && add_line_counts(&builder);
    free(builder.last_stacks);
    intern_table_free(&builder.keys);
    map_free(&builder.counted_pairs);
    ARRAY_FREE(&builder.frames);
    ARRAY_SORT(sites, compare_sites);
    return ok;
}
