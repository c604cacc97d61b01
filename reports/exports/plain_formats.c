#include "reports/exports/plain_formats.h"

#include "analysis/memory/live.h"
#include "base/common.h"

static bool write_text(const struct report *report)
{
    return report->options->view->text(report);
}

static void write_totals(const struct profile *profile, struct json *json)
{
    const struct measure *measures = profile->measures;
    json_text(json, "command", profile->command);
    json_bool(json, "complete", profile->ending.is_complete);
    json_bool(json, "reached_limit", profile->ending.reached_limit);
    if (profile->ending.has_status)
        json_uint(json, "exit_status", profile->ending.exit_status);
    else
        json_null(json, "exit_status");
    json_seconds(json, "wall_seconds", profile->duration_ns);
    json_number(json, "cpu_seconds", measures[MEASURE_CPU].total / 1e9);
    json_uint(json, "cpu_samples", measures[MEASURE_CPU].samples);
    json_uint(json, "truncated_stacks", profile_flagged_samples(profile, CONTEXT_UNWIND_FAILED));
    json_uint(json, "recovered_stacks", profile_flagged_samples(profile, CONTEXT_RECOVERED));
    json_uint(json, "depth_limited_stacks", profile_flagged_samples(profile, CONTEXT_CAPPED));
    json_uint(json, "attempted_records", profile->ending.attempted_records);
    json_uint(json, "lost_records", profile->ending.lost_records);
    json_whole(json, "allocated_bytes", measures[MEASURE_ALLOCATED].total);
    json_uint(json, "allocation_samples", measures[MEASURE_ALLOCATED].samples);
    json_uint(json, "gc_allocated_bytes", profile_gc_allocated_bytes(profile));
    if (profile->settings.alloc_interval &&
        (profile->collections.count || measures[MEASURE_LIVE].samples))
        json_whole(json, "live_bytes", measures[MEASURE_LIVE].total);
    else
        json_null(json, "live_bytes");
    if (profile->settings.malloc) {
        json_whole(json, "malloc_bytes", measures[MEASURE_MALLOC].total);
        json_whole(json, "malloc_live_bytes", measures[MEASURE_MALLOC_LIVE].total);
        json_whole(json, "malloc_peak_bytes", malloc_peak_bytes(profile));
    }
    json_uint(json, "collections", profile->collections.count);
    json_seconds(json, "pause_seconds", profile_pause_ns(profile));
    json_number(json, "paused_share",
                (double)profile_pause_ns(profile) /
                    (double)max_u64(profile_collecting_ns(profile), 1));
    json_seconds(json, "longest_pause_seconds", profile_longest_pause_ns(profile));
    json_uint(json, "processes", profile->processes.count - 1);
    if (profile_counter(profile, COUNTER_STACKS_COMPARED)) {
        json_open_object(json, "unwinder_comparison");
        json_uint(json, "compared", profile_counter(profile, COUNTER_STACKS_COMPARED));
        json_uint(json, "different", profile_counter(profile, COUNTER_STACKS_DIFFERENT));
        json_close_object(json);
    }
    json_open_array(json, "warnings");
    ARRAY_EACH(warning, &profile->warnings)
        json_text(json, NULL, *warning);
    json_close_array(json);
}

static bool write_json(const struct report *report)
{
    struct json json = {.out = report->out};
    const struct view *view = report->options->view;
    json_open_object(&json, NULL);
    json_text(&json, "view", view->name);
    write_totals(report->profile, &json);
    bool ok = !view->json || view->json(report, &json);
    json_close_object(&json);
    return ok;
}

const struct exporter text_exporter = {.name = "text", .extensions = ".txt", .write = write_text};
const struct exporter json_exporter = {.name = "json", .extensions = ".json", .write = write_json};
