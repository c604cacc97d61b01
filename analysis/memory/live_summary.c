/* Joins the processes and files of a profile into one account of what is live. A process that
 * rotation spread over several files counts once, in whatever order they are given. */
#include <math.h>

#include "analysis/memory/live_part.h"
#include "base/common.h"
#include "base/units.h"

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

static bool counts(const struct live_stretch *stretch)
{
    return stretch->is_described && !stretch->is_superseded;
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
        has_changed_earlier |= lesser == other && counts(other);
        lesser->is_superseded = true;
        ARRAY_FREE(&lesser->rows);
    }
    return has_changed_earlier;
}

static bool add_to_measure(struct measure *measure, const struct live_stretch *stretch)
{
    ARRAY_EACH(row, &stretch->rows) {
        const struct live_amount *amount = &row->described;
        struct weight weight = {row->stack, row->context, amount->samples, amount->bytes,
                                amount->objects};
        if (amount->samples && !measure_add(measure, weight, fmax(amount->variance, 0)))
            return false;
    }
    return true;
}

static double trend_growth(const struct profile *profile, const struct history *history,
                           const double *bytes)
{
    return steady_growth(history->times_ns.items, bytes, history->times_ns.count,
                         (double)profile->settings.alloc_interval);
}

bool live_join_file(struct loader *loader, struct live_part *part)
{
    struct measure *measure = &loader->profile->measures[MEASURE_LIVE];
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
        if (counts(&part->stretches.items[i]) &&
            !add_to_measure(measure, &part->stretches.items[i]))
            return false;
    return true;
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
    uint64_t at = stretch->history.trends.count ? 0 : map_get(&part->stretches_by_pid, pid);
    for (; at; at = part->stretches.items[at - 1].previous_of_pid) {
        const struct live_stretch *later = &part->stretches.items[at - 1];
        if (later->history.trends.count && live_stretch_continues(profile, later, stretch))
            return &later->history;
    }
    return &stretch->history;
}

bool live_stack_is_growing(const struct profile *profile, uint32_t stack)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    if (!part)
        return false;
    uint32_t site = site_index_find(&part->sites, profile, stack);
    ARRAY_EACH(stretch, &part->stretches)
        if (counts(stretch) && site_growth(profile, history_of(profile, part, stretch), site) > 0)
            return true;
    return false;
}

/* Turnover elsewhere can hide a leak in the total, so growing sites that hold a tenth count too. */
static bool history_grows(const struct profile *profile, const struct history *history)
{
    double totals[HISTORY_POINTS] = {0};
    double growing_bytes = 0;
    size_t count = history->times_ns.count;
    history_totals(history, totals);
    ARRAY_EACH(trend, &history->trends)
        if (trend_growth(profile, history, trend->bytes) > 0)
            growing_bytes += trend->bytes[count - 1];
    return count &&
           (growing_bytes > totals[count - 1] / 10 || trend_growth(profile, history, totals) > 0);
}

bool live_is_growing(const struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    if (!part)
        return false;
    ARRAY_EACH(stretch, &part->stretches)
        if (counts(stretch) && history_grows(profile, history_of(profile, part, stretch)))
            return true;
    return false;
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
        const struct live_amount *amount = &row->described;
        struct live_site *site = &sites[row->site - 1];
        site->samples += amount->samples;
        site->bytes += amount->bytes;
        site->objects += amount->objects;
        site->variance += fmax(amount->variance, 0);
        site->allocated_bytes += amount->allocated_bytes;
        site->age += amount->bytes * (double)stretch->described_collections - amount->birth_sum;
        if (amount->bytes > heaviest_bytes[row->site - 1]) {
            heaviest_bytes[row->site - 1] = amount->bytes;
            site->stack = row->stack;
        }
    }
}

static bool add_stretch(const struct profile *profile, const struct live_stretch *stretch,
                        struct live_summary *summary, double *heaviest_bytes)
{
    struct live_moment moment = stretch->moment;
    moment.process = stretch->process;
    moment.live_bytes = fmax(moment.live_bytes, 0);
    moment.history = history_of(profile, profile->parts[PART_LIVE], stretch);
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

bool live_summarise(const struct profile *profile, struct live_summary *summary)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    *summary = (struct live_summary){0};
    if (!part)
        return true;
    double *heaviest_bytes = calloc(part->sites.stacks.count + 1, sizeof *heaviest_bytes);
    bool ok = heaviest_bytes != NULL;
    for (uint32_t i = 0; ok && i < part->sites.stacks.count; i++)
        ok = ARRAY_PUSH(&summary->sites,
                        (struct live_site){.number = i + 1, .stack = part->sites.stacks.items[i]});
    ARRAY_EACH(stretch, &part->stretches)
        ok = ok && (!counts(stretch) || add_stretch(profile, stretch, summary, heaviest_bytes));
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

/* A program that hardly collects, as Nix with its large first heap, ends far from that moment. */
bool live_add_doubts(struct profile *profile)
{
    const struct live_part *part = profile->parts[PART_LIVE];
    if (!part || part->is_at_peak)
        return true;
    double since_bytes = 0;
    ARRAY_EACH(stretch, &part->stretches)
        since_bytes += counts(stretch) ? stretch->moment.allocated_since_bytes : 0;
    if (since_bytes <= profile->measures[MEASURE_ALLOCATED].total / 2 ||
        profile->settings.collect_at_exit)
        return true;
    return profile_warn(profile,
                        "Live bytes leave out the %s allocated after the last collection; "
                        "record with --collect-at-exit.",
                        format_bytes(since_bytes).text);
}
