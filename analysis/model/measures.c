#include "analysis/model/measures.h"

#include <math.h>
#include <stdio.h>

#include "base/common.h"

const char *measure_name(enum measure_kind kind)
{
    static const char *const names[MEASURE_COUNT] = {[MEASURE_CPU] = "cpu",
                                                     [MEASURE_WALL] = "wall",
                                                     [MEASURE_ALLOCATED] = "alloc",
                                                     [MEASURE_LIVE] = "live",
                                                     [MEASURE_COLLECTIONS] = "gcprof",
                                                     [MEASURE_MALLOC] = "malloc",
                                                     [MEASURE_MALLOC_LIVE] = "malloc_live"};
    return names[kind];
}

const char *measure_unit(enum measure_kind kind)
{
    return kind == MEASURE_COLLECTIONS ? "collections"
           : measure_is_bytes(kind)    ? "bytes"
                                       : "nanoseconds";
}

struct short_text measure_format(enum measure_kind kind, double value)
{
    if (kind != MEASURE_COLLECTIONS)
        return measure_is_bytes(kind) ? format_bytes(value) : format_duration(value);
    struct short_text count;
    snprintf(count.text, sizeof count.text, "%.0f", value);
    return count;
}

struct short_text measure_format_change(enum measure_kind kind, double change)
{
    struct short_text result = {"0"};
    if (round(change) != 0)
        snprintf(result.text, sizeof result.text, "%c%.30s", change > 0 ? '+' : '-',
                 measure_format(kind, fabs(change)).text);
    return result;
}

/* At a low rate much runs after each thread's last sample. The API counts the exact time, and its
 * samples share that out. */
static double cpu_stretch_factor(const struct profile *profile)
{
    const double least_shown_ns = 5e6;
    double sampled_ns = profile->measures[MEASURE_CPU].total;
    double clocked_ns = (double)profile_counter(profile, COUNTER_CLOCKED_CPU_NS);
    bool has_every_sample = !profile->is_filtered && !profile->ending.reached_limit &&
                            !profile->ending.lost_records && !profile->settings.some_threads;
    return has_every_sample && sampled_ns > 0 && clocked_ns > sampled_ns + least_shown_ns
               ? clocked_ns / sampled_ns
               : 1;
}

double measure_seconds_per_unit(const struct profile *profile, enum measure_kind kind)
{
    if (kind != MEASURE_COLLECTIONS)
        return kind == MEASURE_CPU ? 1e-9 * cpu_stretch_factor(profile) : 1e-9;
    return profile_cpu_ns(profile) * 1e-9 / (double)max_u64(profile->collections.count, 1);
}

const char *measure_absence(const struct profile *profile, enum measure_kind kind)
{
    const struct settings *settings = &profile->settings;
    if (profile->measures[kind].samples)
        return NULL;
    if (kind == MEASURE_CPU && !settings->hz)
        return "CPU time was not recorded; record with rt-record --hz 997";
    if (kind == MEASURE_WALL && !settings->wall)
        return "Wall time was not recorded; record with rt-record --wall";
    if (measure_is_malloc(kind) && !settings->malloc)
        return "malloc was not sampled; record with rt-record --malloc";
    if (measure_is_bytes(kind) && !settings->alloc_interval)
        return "Allocations were not sampled; record with rt-record --alloc-interval 512K";
    if (kind == MEASURE_LIVE && !profile->collections.count && !profile->is_filtered)
        return "No collection ran, so nothing is known to be live; record with rt-record "
               "--collect-at-exit";
    return NULL;
}

bool measure_is_in_both(const struct profile *one, const struct profile *other,
                        enum measure_kind kind)
{
    return !measure_absence(one, kind) && !measure_absence(other, kind) &&
           (one->measures[kind].samples || other->measures[kind].samples);
}

uint64_t measure_counted_allocation(const struct profile *profile)
{
    return profile->is_filtered ? 0 : profile_gc_allocated_bytes(profile);
}
