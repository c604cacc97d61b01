#include "analysis/memory/live_join.h"

#include "base/common.h"

/* Each file reads the time of day anew. Machines of a fleet may have equal pids, but then their
 * files overlap by more than this. */
static const uint64_t clock_slack_ns = 20 * NS_PER_MS;

bool live_stretch_continues(const struct profile *profile, const struct live_stretch *later,
                            const struct live_stretch *earlier)
{
    const struct process *one = &profile->processes.items[later->process];
    const struct process *other = &profile->processes.items[earlier->process];
    return later->is_continued && one->pid == other->pid && one->parent_pid == other->parent_pid &&
           one->command == other->command && later->start_unix_ns > earlier->start_unix_ns &&
           later->start_unix_ns >= excess(earlier->end_unix_ns, clock_slack_ns);
}

/* Of two stretches of one process, the one that does not describe it. */
static struct live_stretch *lesser_of(struct live_stretch *later, struct live_stretch *earlier,
                                      bool at_peak)
{
    if (!later->is_described || !earlier->is_described)
        return later->is_described ? earlier : later;
    bool has_higher_peak =
        later->moment.is_in_file && later->moment.live_bytes > earlier->moment.live_bytes + 0.5;
    return at_peak && !has_higher_peak ? later : earlier;
}

/* Returns whether a stretch of an earlier file stopped counting. */
static bool supersede(const struct loader *loader, struct live_part *part,
                      struct live_stretch *stretch)
{
    bool has_changed_earlier = false;
    for (uint32_t at = stretch->previous_of_pid; at;) {
        struct live_stretch *other = &part->stretches.items[at - 1];
        struct live_stretch *lesser = NULL;
        at = other->previous_of_pid;
        if (live_stretch_continues(loader->profile, stretch, other))
            lesser = lesser_of(stretch, other, loader->selection->at_peak);
        else if (live_stretch_continues(loader->profile, other, stretch))
            lesser = lesser_of(other, stretch, loader->selection->at_peak);
        if (!lesser)
            continue;
        has_changed_earlier |= lesser == other && live_stretch_counts(other);
        lesser->is_superseded = true;
        ARRAY_FREE(&lesser->rows);
    }
    return has_changed_earlier;
}

static bool add_to_measure(struct measure *measure, const struct live_stretch *stretch)
{
    ARRAY_EACH(row, &stretch->rows) {
        struct live_amount amount = live_row_described(stretch, row);
        struct weight weight = {row->stack,   row->context,   amount.samples,
                                amount.bytes, amount.objects, amount.variance};
        if (amount.samples && !measure_add(measure, weight))
            return false;
    }
    return true;
}

bool live_join_file(struct loader *loader, struct live_part *part, enum measure_kind kind)
{
    struct measure *measure = &loader->profile->measures[kind];
    size_t first_to_add = part->first_stretch;
    part->is_at_peak = loader->selection->at_peak;
    for (size_t i = part->first_stretch; i < part->stretches.count; i++) {
        struct live_stretch *stretch = &part->stretches.items[i];
        stretch->end_unix_ns =
            stretch->start_unix_ns + (uint64_t)loader->reader.time_us * NS_PER_US;
        ARRAY_FREE(&stretch->changed_rows);
        if (supersede(loader, part, stretch))
            first_to_add = 0;
    }
    if (first_to_add == 0)
        measure_free(measure);
    for (size_t i = first_to_add; i < part->stretches.count; i++)
        if (live_stretch_counts(&part->stretches.items[i]) &&
            !add_to_measure(measure, &part->stretches.items[i]))
            return false;
    return true;
}
