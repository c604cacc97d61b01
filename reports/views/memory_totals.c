#include "reports/views/memory_totals.h"

#include "analysis/memory/live.h"
#include "analysis/memory/resident.h"
#include "analysis/model/measures.h"
#include "base/common.h"
#include "base/units.h"

static size_t print_collector(FILE *out, const struct profile *profile)
{
    double pause_ns = (double)profile_pause_ns(profile);
    if (!profile_counter(profile, COUNTER_COLLECTOR_VERSION) && !profile->collections.count)
        return 0;
    fprintf(out, "GC        %zu collection%s", profile->collections.count,
            profile->collections.count == 1 ? "" : "s");
    if (profile->collections.count)
        fprintf(out, ", %s paused (%.0f%%), longest %s", format_duration(pause_ns).text,
                100 * pause_ns / (double)max_u64(profile_collecting_ns(profile), 1),
                format_duration((double)profile_longest_pause_ns(profile)).text);
    double counted = (double)measure_counted_allocation(profile);
    fprintf(out, "\nMemory    %s allocated",
            format_bytes(counted > 0 ? counted : profile->measures[MEASURE_ALLOCATED].total).text);
    if (profile->collections.count && profile->settings.alloc_interval)
        fprintf(out, ", %s%s live%s", format_bytes(profile->measures[MEASURE_LIVE].total).text,
                profile->settings.attached ? " of it" : "",
                live_is_growing(profile, MEASURE_LIVE) ? " and growing" : "");
    fputc('\n', out);
    return 2;
}

static size_t print_snapshot(FILE *out, const struct profile *profile)
{
    uint64_t bytes = live_latest_snapshot_bytes(profile);
    if (bytes)
        fprintf(out, "Snapshot  %s live\n", format_bytes((double)bytes).text);
    return bytes > 0;
}

static size_t print_malloc(FILE *out, const struct profile *profile)
{
    if (!profile->settings.malloc)
        return 0;
    fprintf(out, "malloc    %s allocated, %s at the peak, %s not freed%s\n",
            format_bytes(profile->measures[MEASURE_MALLOC].total).text,
            format_bytes(malloc_peak_bytes(profile)).text,
            format_bytes(profile->measures[MEASURE_MALLOC_LIVE].total).text,
            live_is_growing(profile, MEASURE_MALLOC_LIVE) ? " and growing" : "");
    return 1;
}

static size_t print_resident(FILE *out, const struct profile *profile)
{
    const struct resident_account *peak = resident_peak(profile);
    if (!peak)
        return 0;
    const struct {
        const char *name;
        double bytes;
    } parts[] = {{"live", peak->live_bytes},
                 {peak->is_uncollected ? "uncollected" : "heap free", peak->heap_rest_bytes},
                 {"malloc", peak->malloc_bytes},
                 {"other", peak->other_bytes}};
    const char *separator = ":";
    fprintf(out, "Peak RSS  %s", format_bytes(peak->bytes).text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].bytes < 1 || parts[i].bytes == peak->bytes)
            continue;
        fprintf(out, "%s %s %s", separator, format_bytes(parts[i].bytes).text, parts[i].name);
        separator = ",";
    }
    fputc('\n', out);
    if (!resident_suggests_malloc(profile))
        return 1;
    fprintf(out, "          %s is unexplained, and may be malloc's; record with --malloc\n",
            format_bytes(peak->other_bytes - peak->shared_bytes).text);
    return 2;
}

size_t memory_totals_print(const struct report *report)
{
    size_t lines = print_collector(report->out, report->profile);
    lines += print_snapshot(report->out, report->profile);
    lines += print_malloc(report->out, report->profile);
    lines += print_resident(report->out, report->profile);
    fputs(lines ? "\n" : "", report->out);
    return lines;
}

void memory_totals_json(const struct profile *profile, struct json *json)
{
    const struct resident_account *peak = resident_peak(profile);
    if (!peak) {
        json_null(json, "resident");
        return;
    }
    json_open_object(json, "resident");
    json_uint(json, "pid", profile->processes.items[peak->process].pid);
    json_seconds(json, "seconds", peak->time_ns);
    json_whole(json, "bytes", peak->bytes);
    json_whole(json, "live_bytes", peak->live_bytes);
    json_whole(json, "heap_rest_bytes", peak->heap_rest_bytes);
    json_whole(json, "malloc_bytes", peak->malloc_bytes);
    json_whole(json, "other_bytes", peak->other_bytes);
    json_close_object(json);
}
