#include "analysis/heap/type_table.h"

#include <string.h>

#include "analysis/heap/contents.h"
#include "analysis/heap/heap_load.h"
#include "analysis/heap/retained.h"

struct tally {
    struct type_figures figures;
    struct contents live, allocated; /* only their sites */
};

static bool count_snapshot(struct heap *heap, bool wants_retained, struct tally *tallies)
{
    EACH_HEAP_OBJECT(span, object, heap)
    {
        struct type_figures *figures = &tallies[heap_type_in(heap, span, object)].figures;
        figures->live_objects++;
        figures->live_bytes += (double)span->object_bytes;
    }
    ARRAY_EACH(sample, &heap->samples)
        if (!contents_add_sample(&tallies[heap_type_of(heap, sample->object)].live,
                                 allocation_site(heap->profile, sample->stack), sample->bytes))
            return false;
    if (!wants_retained)
        return true;
    uint64_t *retained = retained_by_type(heap);
    for (size_t type = 1; retained && type < heap->types->entries.count; type++)
        tallies[type].figures.retained_bytes = (double)retained[type];
    bool ok = retained != NULL;
    free(retained);
    return ok;
}

static bool estimate_live(const struct profile *profile, struct tally *tallies)
{
    ARRAY_EACH(row, &profile->measures[MEASURE_LIVE].rows) {
        struct tally *tally = &tallies[type_of_weight(profile_types(profile), row)];
        tally->figures.live_objects += row->objects;
        tally->figures.live_bytes += row->value;
        if (!contents_add_sample(&tally->live, allocation_site(profile, row->stack), row->value))
            return false;
    }
    return true;
}

/* Beside a snapshot, only its own process counts. */
static bool estimate_allocated(struct type_moment moment, struct tally *tallies)
{
    const struct profile *profile = moment.profile;
    const struct process *processes = profile->processes.items;
    ARRAY_EACH(row, &profile->measures[MEASURE_ALLOCATED].rows) {
        uint32_t thread = profile->contexts.items[row->context].thread;
        if (moment.heap && processes[profile->threads.items[thread].process].pid !=
                               processes[moment.heap->process].pid)
            continue;
        struct tally *tally = &tallies[type_of_weight(profile_types(profile), row)];
        tally->figures.allocated_bytes += row->value;
        if (!contents_add_sample(&tally->allocated, allocation_site(profile, row->stack),
                                 row->value))
            return false;
    }
    return true;
}

struct builder {
    struct intern_table identities; /* their ids are the rows' indices, plus 1 */
    type_table *table;
    bool is_comparing;
};

static bool add_row(struct builder *builder, const struct object_type *type, struct tally *tally,
                    bool is_before)
{
    const struct type_figures *figures = &tally->figures;
    uint32_t id;
    if (figures->live_bytes < 0.5 && figures->allocated_bytes < 0.5)
        return true;
    if (!intern_text(&builder->identities, type_identity(type), &id) ||
        (id > builder->table->count &&
         !ARRAY_PUSH(builder->table, (struct type_row){.type = type})))
        return false;
    if (!id)
        return true;
    struct type_row *row = &builder->table->items[id - 1];
    struct type_figures *sum = is_before ? &row->before : &row->now;
    struct contents *sampled =
        figures->live_bytes >= 0.5 || builder->is_comparing ? &tally->live : &tally->allocated;
    contents_sort(sampled);
    if (!is_before && sampled->sites.count && figures->live_bytes >= sum->live_bytes)
        row->site = sampled->sites.items[0].site;
    sum->live_objects += figures->live_objects;
    sum->live_bytes += figures->live_bytes;
    sum->allocated_bytes += figures->allocated_bytes;
    sum->retained_bytes += figures->retained_bytes;
    return true;
}

static bool add_moment(struct builder *builder, struct type_moment moment, bool is_before)
{
    const struct type_list *types = profile_types(moment.profile);
    struct tally *tallies = calloc(types->entries.count + 1, sizeof *tallies);
    if (!tallies)
        return false;
    bool ok = (moment.heap ? count_snapshot(moment.heap, !is_before, tallies)
                           : estimate_live(moment.profile, tallies)) &&
              estimate_allocated(moment, tallies);
    for (size_t type = 0; type <= types->entries.count; type++) {
        if (ok && type && type < types->entries.count)
            ok = add_row(builder, &types->entries.items[type], &tallies[type], is_before);
        contents_free(&tallies[type].live);
        contents_free(&tallies[type].allocated);
    }
    free(tallies);
    return ok;
}

static int compare_rows(const void *left, const void *right)
{
    const struct type_row *a = left, *b = right;
    int order =
        COMPARE(b->now.live_bytes - b->before.live_bytes, a->now.live_bytes - a->before.live_bytes);
    order = order ? order : COMPARE(b->now.allocated_bytes, a->now.allocated_bytes);
    return order ? order : strcmp(a->type->name, b->type->name);
}

bool type_table_build(struct type_moment now, const struct type_moment *before,
                      const struct pattern *pattern, type_table *table)
{
    struct builder builder = {.table = table, .is_comparing = before != NULL};
    bool ok = add_moment(&builder, now, false) && (!before || add_moment(&builder, *before, true));
    size_t kept = 0;
    ARRAY_EACH(row, table)
        if (pattern_matches(pattern, row->type->name))
            table->items[kept++] = *row;
    table->count = kept;
    ARRAY_SORT(table, compare_rows);
    intern_table_free(&builder.identities);
    return ok;
}

bool profile_match_types(struct profile *profile, const struct pattern *pattern)
{
    static const enum measure_kind kinds[] = {MEASURE_ALLOCATED, MEASURE_LIVE};
    const struct type_list *types = profile_types(profile);
    bool *is_wanted = types_matching(types, pattern);
    bool ok = profile->has_type_matches = is_wanted != NULL;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        ARRAY_EACH(row, &profile->measures[kinds[i]].rows)
            ok = ok && (!is_wanted[type_of_weight(types, row)] ||
                        map_put(&profile->type_matches, map_pair(row->stack, row->context), 1));
    free(is_wanted);
    return ok;
}
