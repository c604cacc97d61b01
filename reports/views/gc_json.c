#include "reports/views/gc_json.h"

#include "analysis/memory/gc_statistics.h"
#include "reports/common/gc_warning.h"
#include "reports/common/json_profile.h"
#include "reports/common/site_names.h"

static void write_pauses(const struct gc_statistics *statistics, struct json *json)
{
    json_open_object(json, "pause_percentile_seconds");
    json_seconds(json, "50", statistics->median_ns);
    json_seconds(json, "90", statistics->percentile_90_ns);
    json_seconds(json, "99", statistics->percentile_99_ns);
    json_seconds(json, "100", statistics->longest_ns);
    json_close_object(json);
    json_open_object(json, "phase_seconds");
    for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
        json_seconds(json, gc_phase_names[phase], statistics->phase_ns[phase]);
    json_close_object(json);
}

static void write_memory(const struct gc_memory *memory, struct json *json)
{
    json_whole(json, "heap_bytes", memory->heap_bytes);
    json_whole(json, "live_bytes", memory->live_bytes);
    json_whole(json, "reclaimed_bytes", memory->reclaimed_bytes);
    json_number(json, "reclaimed_share", memory->reclaimed_share);
    json_whole(json, "resident_bytes", memory->resident_bytes);
    json_whole(json, "resident_live_bytes", memory->resident_live_bytes);
    json_whole(json, "resident_free_bytes", memory->resident_free_bytes);
    json_whole(json, "resident_outside_bytes", memory->resident_outside_bytes);
}

void gc_collection_json(struct json *json, const struct profile *profile,
                        const struct collection *collection)
{
    json_uint(json, "pid", profile->processes.items[collection->process].pid);
    json_uint(json, "number", collection->number);
    json_seconds(json, "seconds", collection->time_ns);
    json_seconds(json, "pause_seconds", collection->pause_ns);
}

static void write_collection(const struct profile *profile, size_t index, struct json *json)
{
    const struct collection *collection = &profile->collections.items[index];
    const struct gc_cause *cause = &gc_account_of(profile)->causes.items[index];
    struct gc_memory memory = gc_memory_after(profile, index);
    json_open_object(json, NULL);
    gc_collection_json(json, profile, collection);
    json_seconds(json, "longest_pause_seconds", collection->longest_pause_ns);
    json_uint(json, "allocated_bytes", collection->allocated_bytes);
    write_memory(&memory, json);
    json_open_object(json, "trigger");
    json_site(json, profile, collection->stack);
    json_close_object(json);
    if (cause->stack) {
        json_open_object(json, "allocated_most");
        json_site(json, profile, cause->stack);
        json_number(json, "share", cause->share);
        json_close_object(json);
    } else {
        json_null(json, "allocated_most");
    }
    json_close_object(json);
}

void gc_blame_json(const struct report *report, const struct gc_statistics *statistics,
                   struct json *json)
{
    json_open_array(json, "blame");
    for (size_t i = 0; i < statistics->blames.count && i < report_rows(report, SIZE_MAX); i++) {
        const struct gc_blame *blame = &statistics->blames.items[i];
        json_open_object(json, NULL);
        json_site(json, report->profile, blame->stack);
        json_whole(json, "allocated_bytes", blame->bytes);
        json_number(json, "collections", blame->collections);
        json_number(json, "pause_seconds", blame->pause_ns / 1e9);
        json_uint(json, "triggered", blame->triggered);
        json_close_object(json);
    }
    json_close_array(json);
    json_uint(json, "unexplained_collections",
              gc_account_of(report->profile)->unexplained_collections);
}

static bool write_warnings(const struct report *report, struct json *json)
{
    const struct profile *profile = report->profile;
    bool ok = true;
    json_open_array(json, "collector_warnings");
    ARRAY_EACH(warning, &gc_account_of(profile)->warnings) {
        json_open_object(json, NULL);
        json_text(json, "text", gc_warning_phrase(warning).text);
        json_uint(json, "count", warning->count);
        ok = ok && json_stack(json, profile, report->style, warning->stack);
        json_close_object(json);
    }
    json_close_array(json);
    return ok;
}

bool gc_view_json(const struct report *report, struct json *json)
{
    struct gc_statistics statistics;
    bool ok = gc_statistics_build(&statistics, report->profile);
    if (ok) {
        write_pauses(&statistics, json);
        gc_blame_json(report, &statistics, json);
        json_open_array(json, "series");
        for (size_t i = 0; i < report->profile->collections.count; i++)
            write_collection(report->profile, i, json);
        json_close_array(json);
    }
    gc_statistics_free(&statistics);
    return (ok && write_warnings(report, json)) || FAIL_NO_MEMORY(report->error);
}
