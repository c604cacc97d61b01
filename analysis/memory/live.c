#include "analysis/memory/live.h"

#include <math.h>

#include "analysis/memory/live_join.h"
#include "base/common.h"

static const struct live_part *part_for(const struct profile *profile, enum measure_kind kind)
{
    return profile->parts[kind == MEASURE_MALLOC_LIVE ? PART_MALLOC : PART_LIVE];
}

static double trend_growth(const struct profile *profile, const struct history *history,
                           const double *bytes)
{
    return steady_growth(history->times_ns.items, bytes, history->times_ns.count,
                         (double)profile->settings.alloc_interval);
}

static double site_growth(const struct profile *profile, const struct history *history,
                          uint32_t site)
{
    const double *bytes = history_of_site(history, site);
    return bytes ? trend_growth(profile, history, bytes) : 0;
}

/* The stretch's own history, or the one that a later file took over from it. */
static const struct history *history_of(const struct profile *profile, const struct live_part *part,
                                        const struct live_stretch *stretch)
{
    uint32_t pid = profile->processes.items[stretch->process].pid;
    uint64_t at = stretch->history.times_ns.count ? 0 : map_get(&part->stretches_by_pid, pid);
    for (; at; at = part->stretches.items[at - 1].previous_of_pid) {
        const struct live_stretch *later = &part->stretches.items[at - 1];
        if (later->history.times_ns.count && live_stretch_continues(profile, later, stretch))
            return &later->history;
    }
    return &stretch->history;
}

bool live_stack_is_growing(const struct profile *profile, enum measure_kind kind, uint32_t stack)
{
    const struct live_part *part = part_for(profile, kind);
    if (!part)
        return false;
    uint32_t site = site_index_find(&part->sites, profile, stack);
    ARRAY_EACH(stretch, &part->stretches)
        if (live_stretch_counts(stretch) &&
            site_growth(profile, history_of(profile, part, stretch), site) > 0)
            return true;
    return false;
}

/* Turnover or a large base elsewhere can hide a leak in the total, and many sites can share one. */
static bool history_grows(const struct profile *profile, const struct history *history)
{
    double totals[HISTORY_POINTS] = {0};
    ARRAY_EACH(trend, &history->trends)
        if (trend_growth(profile, history, trend->bytes) > 0)
            return true;
    history_totals(history, totals);
    return trend_growth(profile, history, totals) > 0;
}

bool live_is_growing(const struct profile *profile, enum measure_kind kind)
{
    const struct live_part *part = part_for(profile, kind);
    if (!part)
        return false;
    ARRAY_EACH(stretch, &part->stretches)
        if (live_stretch_counts(stretch) &&
            history_grows(profile, history_of(profile, part, stretch)))
            return true;
    return false;
}

uint64_t live_snapshot_bytes(const struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    uint64_t bytes = 0;
    if (!part || profile->is_filtered)
        return 0;
    ARRAY_EACH(stretch, &part->stretches) {
        if (!live_stretch_counts(stretch))
            continue;
        if (!stretch->snapshot_bytes || stretch->snapshot_collection != stretch->moment.number)
            return 0;
        bytes += stretch->snapshot_bytes;
    }
    return bytes;
}

uint64_t live_latest_snapshot_bytes(const struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    return part && !profile->is_filtered ? part->latest_snapshot_bytes : 0;
}

double malloc_peak_bytes(const struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_MALLOC];
    double peak = 0;
    for (size_t i = 0; part && i < part->stretches.count; i++)
        peak = fmax(peak, part->stretches.items[i].peak_bytes);
    return peak;
}

double live_reclaimed_bytes(const struct profile *profile, size_t collection)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    return part->reclaimed_bytes.items[collection];
}

/* Leaves the sum of bytes times age in each site's `age`. */
static void add_to_sites(const struct live_stretch *stretch, struct live_site *sites,
                         double *heaviest_bytes)
{
    ARRAY_EACH(row, &stretch->rows) {
        struct live_amount amount = live_row_described(stretch, row);
        struct live_site *site = &sites[row->site - 1];
        site->samples += amount.samples;
        site->bytes += amount.bytes;
        site->objects += amount.objects;
        site->variance += amount.variance;
        site->allocated_bytes += amount.allocated_bytes;
        site->age += amount.bytes * (double)stretch->described_collections - amount.birth_sum;
        if (amount.bytes > heaviest_bytes[row->site - 1]) {
            heaviest_bytes[row->site - 1] = amount.bytes;
            site->stack = row->stack;
        }
    }
}

static bool add_stretch(const struct profile *profile, const struct live_part *part,
                        const struct live_stretch *stretch, struct live_summary *summary,
                        double *heaviest_bytes)
{
    struct live_moment moment = stretch->moment;
    moment.process = stretch->process;
    moment.live_bytes = fmax(moment.live_bytes, 0) * stretch->scale;
    moment.history = history_of(profile, part, stretch);
    add_to_sites(stretch, summary->sites.items, heaviest_bytes);
    ARRAY_EACH(trend, &moment.history->trends)
        summary->sites.items[trend->site - 1].growth +=
            trend_growth(profile, moment.history, trend->bytes);
    return ARRAY_PUSH(&summary->moments, moment);
}

static int compare_sites(const void *a, const void *b)
{
    const struct live_site *one = a, *other = b;
    return one->bytes != other->bytes ? COMPARE(other->bytes, one->bytes)
                                      : COMPARE(other->allocated_bytes, one->allocated_bytes);
}

bool live_summarise(const struct profile *profile, enum measure_kind kind,
                    struct live_summary *summary)
{
    const struct live_part *part = part_for(profile, kind);
    *summary = (struct live_summary){0};
    if (!part)
        return true;
    double *heaviest_bytes = calloc(part->sites.stacks.count + 1, sizeof *heaviest_bytes);
    bool ok = heaviest_bytes != NULL;
    for (uint32_t i = 0; ok && i < part->sites.stacks.count; i++)
        ok = ARRAY_PUSH(&summary->sites,
                        (struct live_site){.number = i + 1, .stack = part->sites.stacks.items[i]});
    ARRAY_EACH(stretch, &part->stretches)
        ok = ok && (!live_stretch_counts(stretch) ||
                    add_stretch(profile, part, stretch, summary, heaviest_bytes));
    free(heaviest_bytes);
    ARRAY_EACH(site, &summary->sites)
        site->age = site->bytes > 0 ? site->age / site->bytes : 0;
    ARRAY_SORT(&summary->sites, compare_sites);
    /* Sites that began after the collection have nothing to tell. */
    while (summary->sites.count &&
           summary->sites.items[summary->sites.count - 1].allocated_bytes == 0)
        summary->sites.count--;
    return ok;
}

void live_summary_free(struct live_summary *summary)
{
    ARRAY_FREE(&summary->moments);
    ARRAY_FREE(&summary->sites);
}
