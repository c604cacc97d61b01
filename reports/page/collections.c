/* A program with a small heap collects thousands of times a second, far more than a chart can show.
 * So of each process's collections in one slice of time, only those that shape the charts are kept:
 * the longest pause, the largest heap and the last. */
#include "reports/page/collections.h"

#include "analysis/memory/gc_statistics.h"
#include "reports/common/site_names.h"
#include "reports/views/gc_json.h"

enum {
    SLICES = 1000,
    KEPT_PER_SLICE = 3
};

/* Each member is a collection of one process. */
struct slice {
    const struct collection *longest, *largest, *last;
};

static void write_collection(const struct profile *profile, size_t index, struct json *json)
{
    const struct collection *collection = &profile->collections.items[index];
    struct gc_memory memory = gc_memory_after(profile, index);
    json_open_object(json, NULL);
    gc_collection_json(json, profile, collection);
    json_whole(json, "heap_bytes", memory.heap_bytes);
    json_whole(json, "live_bytes", memory.live_bytes);
    json_whole(json, "resident_bytes", memory.resident_bytes);
    json_open_object(json, "trigger");
    json_site(json, profile, collection->stack);
    json_close_object(json);
    json_close_object(json);
}

static void keep_slice(const struct slice *slice, const struct collection *first, bool *is_kept)
{
    if (slice->last)
        is_kept[slice->longest - first] = is_kept[slice->largest - first] =
            is_kept[slice->last - first] = true;
}

static bool thin_out(const struct profile *profile, bool *is_kept)
{
    const struct collection *first = profile->collections.items;
    uint64_t span_ns = first[profile->collections.count - 1].time_ns - first->time_ns;
    uint64_t slice_ns = span_ns / SLICES + 1;
    struct slice *by_process = calloc(profile->processes.count, sizeof *by_process);
    if (!by_process)
        return false;
    ARRAY_EACH(collection, &profile->collections) {
        struct slice *slice = &by_process[collection->process];
        if (!slice->last || slice->last->time_ns / slice_ns != collection->time_ns / slice_ns) {
            keep_slice(slice, first, is_kept);
            slice->longest = slice->largest = collection;
        }
        if (collection->pause_ns > slice->longest->pause_ns)
            slice->longest = collection;
        if (collection->heap_bytes > slice->largest->heap_bytes)
            slice->largest = collection;
        slice->last = collection;
    }
    for (size_t process = 0; process < profile->processes.count; process++)
        keep_slice(&by_process[process], first, is_kept);
    free(by_process);
    return true;
}

static bool write_series(const struct profile *profile, struct json *json)
{
    size_t count = profile->collections.count;
    bool *is_kept = NULL;
    bool ok = count <= (size_t)SLICES * KEPT_PER_SLICE ||
              ((is_kept = calloc(count, sizeof *is_kept)) && thin_out(profile, is_kept));
    json_open_array(json, "series");
    for (size_t i = 0; ok && i < count; i++)
        if (!is_kept || is_kept[i])
            write_collection(profile, i, json);
    json_close_array(json);
    free(is_kept);
    return ok;
}

static void write_statistics(const struct report *report, const struct gc_statistics *statistics,
                             struct json *json)
{
    json_seconds(json, "median_pause_seconds", statistics->median_ns);
    json_seconds(json, "percentile_99_pause_seconds", statistics->percentile_99_ns);
    gc_blame_json(report, statistics, json);
}

bool page_collections_json(const struct report *report, struct json *json)
{
    struct gc_statistics statistics;
    bool ok = gc_statistics_build(&statistics, report->profile);
    if (ok)
        write_statistics(report, &statistics, json);
    gc_statistics_free(&statistics);
    return (ok && write_series(report->profile, json)) || FAIL_NO_MEMORY(report->error);
}
