#include "analysis/doubts.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/model/sites.h"
#include "analysis/model/symbol_advice.h"
#include "analysis/parts.h"
#include "base/text.h"
#include "base/units.h"

enum {
    FEW_SAMPLES = 100
};

static bool doubt_ending(struct profile *profile)
{
    const struct ending *ending = &profile->ending;
    if (ending->write_errno)
        return profile_warn(profile, "Writing the file failed (%s), so it ends early.",
                            strerror((int)(ending->write_errno & 0xfff)));
    if (ending->was_cut)
        return profile_warn(profile, "The file is cut off, or still being written.");
    if (!ending->is_complete)
        return profile_warn(profile, "The program was killed, so the profile ends early.");
    if (ending->reached_limit)
        return profile_warn(profile,
                            "Recording stopped at its limit, before the program ended; the "
                            "figures are of the part that was recorded.");
    return true;
}

static bool doubt_losses(struct profile *profile)
{
    const struct ending *ending = &profile->ending;
    uint64_t notes = profile_counter(profile, COUNTER_LOST_NOTES);
    bool ok = true;
    if (ending->lost_records && ending->write_errno)
        ok = profile_warn(profile, "%" PRIu64 " of %" PRIu64 " records were lost.",
                          ending->lost_records, ending->attempted_records);
    else if (ending->lost_records)
        ok = profile_warn(
            profile,
            "%" PRIu64 " of %" PRIu64 " records were lost (%s of CPU time, about %s allocated); "
            "lower the rates or raise --ring-size.",
            ending->lost_records, ending->attempted_records,
            format_duration((double)profile_counter(profile, COUNTER_LOST_CPU_NS)).text,
            format_bytes((double)profile_counter(profile, COUNTER_LOST_BYTES)).text);
    return ok && (!notes || profile_warn(profile,
                                         "%" PRIu64 " other messages were lost, so live bytes may "
                                         "be overstated and exact counts short.",
                                         notes));
}

/* A program may allocate or wait in a deep recursion, and compute elsewhere. */
static double largest_capped_share(const struct profile *profile)
{
    double largest = 0;
    for (int kind = 0; kind < MEASURE_COUNT; kind++) {
        const struct measure *measure = &profile->measures[kind];
        double capped = 0;
        ARRAY_EACH(row, &measure->rows)
            if (profile->contexts.items[row->context].flags & CONTEXT_CAPPED)
                capped += (double)row->samples;
        if (measure->samples && capped / (double)measure->samples > largest)
            largest = capped / (double)measure->samples;
    }
    return largest;
}

static bool doubt_stacks(struct profile *profile)
{
    double samples = (double)profile->measures[MEASURE_CPU].samples;
    double failed = (double)profile_flagged_samples(profile, CONTEXT_UNWIND_FAILED);
    double guessed = (double)profile_flagged_samples(profile, CONTEXT_RECOVERED);
    double capped = largest_capped_share(profile);
    bool ok = true;
    if (failed > samples / 100)
        ok = profile_warn(profile, "%.0f%% of stacks could not be unwound to their root.",
                          100 * failed / samples);
    if (ok && guessed > samples / 20)
        ok = profile_warn(profile, "%.0f%% of stacks cross code without unwind tables by a guess.",
                          100 * guessed / samples);
    if (ok && capped > 0.01)
        ok = profile_warn(profile,
                          "%.0f%% of stacks are deeper than --max-depth even when folded, and are "
                          "truncated in the middle.",
                          100 * capped);
    return ok;
}

static bool doubt_rate(struct profile *profile)
{
    const struct measure *cpu = &profile->measures[MEASURE_CPU];
    double reached = cpu->total > 0 ? (double)cpu->samples * 1e9 / cpu->total : 0;
    const char *reason =
        profile_counter(profile, COUNTER_PERF_DENIED) ? "Perf events are denied here"
        : profile_counter(profile, COUNTER_BACK_OFFS) ? "Sampling was slow and backed off"
                                                      : NULL;
    if (reason && cpu->samples &&
        !profile_warn(profile, "%s: it reached %.0f of %" PRIu64 " Hz. Times are still right.",
                      reason, reached, profile->settings.hz))
        return false;
    return !profile->settings.hz || cpu->samples >= FEW_SAMPLES || profile->settings.wall ||
           profile_warn(profile, "Only %" PRIu64 " CPU sample%s; run longer or raise --hz.",
                        cpu->samples, cpu->samples == 1 ? "" : "s");
}

/* Whether the samples and the exact totals are about the same stretch of the same threads. */
static bool totals_apply(const struct profile *profile)
{
    return !profile->is_filtered && profile->ending.is_complete && !profile->ending.reached_limit &&
           !profile->ending.lost_records && !profile->settings.some_threads;
}

static bool doubt_cpu_total(struct profile *profile)
{
    double sampled_ns = profile->measures[MEASURE_CPU].total;
    double charged_ns = profile_cpu_ns(profile);
    if (!profile->settings.hz || !totals_apply(profile) ||
        fabs(charged_ns - sampled_ns) < fmax(0.1 * charged_ns, 1e8))
        return true;
    return profile_warn(profile,
                        "Samples stand for %s of the %s of CPU time that the kernel charged.",
                        format_duration(sampled_ns).text, format_duration(charged_ns).text);
}

static bool doubt_allocation(struct profile *profile)
{
    const struct measure *allocated = &profile->measures[MEASURE_ALLOCATED];
    double counted = (double)profile_gc_allocated_bytes(profile);
    double interval = (double)profile->settings.alloc_interval;
    if (interval == 0 || counted == 0)
        return true;
    /* The collector also counts its own tables, and free lists that were not used up. */
    double tolerance = 4 * sqrt(counted * interval) + 0.03 * counted + 2e5;
    if (totals_apply(profile) && fabs(counted - allocated->total) > tolerance)
        return profile_warn(profile, "The hooks saw about %s of the %s that the collector counted.",
                            format_bytes(allocated->total).text, format_bytes(counted).text);
    return allocated->samples >= FEW_SAMPLES || interval == 1 ||
           profile_warn(profile,
                        "Only %" PRIu64 " allocation sample%s; lower --alloc-interval for detail.",
                        allocated->samples, allocated->samples == 1 ? "" : "s");
}

static bool doubt_collector(struct profile *profile)
{
    return !profile->ending.is_complete || profile->processes.count < 2 ||
           profile_counter(profile, COUNTER_COLLECTOR_VERSION) ||
           profile_warn(profile, "No usable libgc was found, so only time was sampled.");
}

static const struct function *function_at(const struct profile *profile, enum measure_kind kind,
                                          uint32_t stack)
{
    const struct line *line =
        kind == MEASURE_ALLOCATED
            ? site_own_line(allocation_site(profile, stack))
            : location_outermost(profile, profile->stacks.items[stack].location);
    return &profile->functions.items[line->function];
}

static bool doubt_symbols_of(struct profile *profile, enum measure_kind kind)
{
    const struct measure *measure = &profile->measures[kind];
    double *by_module = calloc(profile->modules.count, sizeof *by_module);
    if (!by_module)
        return false;
    size_t worst = 0;
    ARRAY_EACH(row, &measure->rows) {
        const struct function *function = function_at(profile, kind, row->stack);
        if ((function->roles & (ROLE_UNNAMED | ROLE_PLUMBING)) != ROLE_UNNAMED)
            continue;
        by_module[function->module] += row->value;
        worst = by_module[function->module] > by_module[worst] ? function->module : worst;
    }
    double share = measure->total > 0 ? by_module[worst] / measure->total : 0;
    free(by_module);
    const char *path = profile->modules.items[worst].path;
    return share < 0.1 ||
           profile_warn(profile, "%.0f%% of the %s is in code of %s that has no symbols; %s.",
                        100 * share, kind == MEASURE_ALLOCATED ? "allocation" : "time",
                        path_basename(path), symbol_advice(path).text);
}

/* A stripped program may spend nearly all its time in the collector. One piece of advice does. */
static bool doubt_symbols(struct profile *profile, enum doubt_scope scope)
{
    size_t warnings = profile->warnings.count;
    return (scope == DOUBTS_OF_MEMORY || doubt_symbols_of(profile, MEASURE_CPU)) &&
           (scope == DOUBTS_OF_TIME || profile->warnings.count > warnings ||
            doubt_symbols_of(profile, MEASURE_ALLOCATED));
}

static bool doubt_compiling(struct profile *profile)
{
    double time_ns = measure_compiling(profile, &profile->measures[MEASURE_CPU]);
    double bytes = measure_compiling(profile, &profile->measures[MEASURE_ALLOCATED]);
    return !(time_ns + bytes) ||
           profile_warn(
               profile,
               "Guile first compiled changed files, which took %s and allocated %s. The "
               "totals include that [auto-compilation]; the first screen's rankings do not.",
               format_duration(time_ns).text, format_bytes(bytes).text);
}

bool profile_add_doubts(struct profile *profile, enum doubt_scope scope)
{
    bool skips_time = scope == DOUBTS_OF_MEMORY, skips_memory = scope == DOUBTS_OF_TIME;
    bool ok = doubt_ending(profile) && doubt_losses(profile) && doubt_compiling(profile) &&
              doubt_collector(profile) && (skips_time || doubt_rate(profile)) &&
              doubt_stacks(profile) && (skips_time || doubt_cpu_total(profile)) &&
              (skips_memory || doubt_allocation(profile)) && doubt_symbols(profile, scope);
    CALL_PARTS(ok, part_loaders, add_doubts, profile);
    return ok;
}
