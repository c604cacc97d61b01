#include "reports/views/why_heading.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/heap/heap_load.h"
#include "analysis/model/measures.h"

static double reached_share(const struct heap *heap)
{
    return heap->marked_bytes ? (double)heap->reached_bytes / (double)heap->marked_bytes : 1;
}

static void print_moment(FILE *out, const char *title, const struct heap *heap)
{
    static const char *const causes[SNAPSHOT_CAUSES] = {"near the peak", "on request", "at exit"};
    fprintf(out, "%s of process %" PRIu32 " %s, after %s (collection %" PRIu64 ")\n", title,
            heap->profile->processes.items[heap->process].pid, causes[heap->cause],
            format_duration((double)heap->time_ns).text, heap->collection);
}

static void print_other_snapshots(const struct report *report, const struct heap *heap)
{
    uint64_t peak_bytes = profile_peak_snapshot_bytes(report->profile);
    size_t count = profile_snapshot_count(report->profile);
    if (peak_bytes / 2 > heap->marked_bytes)
        fprintf(report->out, "The heap was much larger at its peak, %s; see that with --at peak\n",
                format_bytes((double)peak_bytes).text);
    else if (count > 1)
        fprintf(report->out,
                "There are %zu snapshots; choose with --at peak, --to T or --process PATTERN, or "
                "compare with --base first\n",
                count);
}

void print_snapshot_heading(const struct report *report, const struct heap *before)
{
    const struct heap *heap = profile_heap(report->profile);
    struct short_text bytes = format_bytes((double)heap->marked_bytes);
    print_moment(report->out, "Snapshot", heap);
    if (before) {
        double change = (double)heap->marked_bytes - (double)before->marked_bytes;
        print_moment(report->out, "Base: snapshot", before);
        fprintf(report->out, "From %s to %s: %s and %+" PRId64 " objects\n",
                format_bytes((double)before->marked_bytes).text, bytes.text,
                measure_format_change(MEASURE_LIVE, change).text,
                (int64_t)heap_object_count(heap) - heap_object_count(before));
        return;
    }
    fprintf(report->out, "%s in %" PRIu32 " objects; the graph reaches %.2f%% of marked bytes\n",
            bytes.text, heap_object_count(heap), floor(reached_share(heap) * 1e4) / 100);
    print_other_snapshots(report, heap);
}

static void write_snapshot(struct json *json, const char *key, const struct heap *heap)
{
    static const char *const causes[SNAPSHOT_CAUSES] = {"growth", "request", "exit"};
    json_open_object(json, key);
    json_uint(json, "pid", heap->profile->processes.items[heap->process].pid);
    json_seconds(json, "seconds", heap->time_ns);
    json_uint(json, "collection", heap->collection);
    json_text(json, "cause", causes[heap->cause]);
    json_uint(json, "objects", heap_object_count(heap));
    json_uint(json, "marked_bytes", heap->marked_bytes);
    json_uint(json, "reached_bytes", heap->reached_bytes);
    json_number(json, "reached_share", reached_share(heap));
    json_close_object(json);
}

void json_snapshots(const struct report *report, const struct heap *before, struct json *json)
{
    write_snapshot(json, "snapshot", profile_heap(report->profile));
    json_uint(json, "snapshots", profile_snapshot_count(report->profile));
    json_uint(json, "peak_marked_bytes", profile_peak_snapshot_bytes(report->profile));
    if (before)
        write_snapshot(json, "base_snapshot", before);
}
