#include "analysis/counts/load_trace.h"

#include "base/common.h"

/* One thread's trace in the current file. */
struct trace_state {
    uint32_t thread;
    ARRAY(size_t) open_spans;
    uint64_t first_ns, last_ns;
};

static struct trace_state *trace_of(struct calls_part *part, uint32_t thread)
{
    struct trace_state *trace = (struct trace_state *)map_get(&part->traces, thread);
    if (trace)
        return trace;
    trace = calloc(1, sizeof *trace);
    if (!trace || !map_put(&part->traces, thread, (uintptr_t)trace)) {
        free(trace);
        return NULL;
    }
    trace->thread = thread;
    return trace;
}

/* The event happens at the trace's `last_ns`. */
static bool add_event(struct calls *calls, struct trace_state *trace, uint32_t function,
                      enum trace_kind kind)
{
    struct call_span span = {.start_ns = trace->last_ns,
                             .end_ns = trace->last_ns,
                             .function = function,
                             .thread = trace->thread};
    trace->first_ns = trace->first_ns ? trace->first_ns : trace->last_ns;
    if (kind == TRACE_ENTRY)
        return ARRAY_PUSH(&trace->open_spans, calls->spans.count) &&
               ARRAY_PUSH(&calls->spans, span);
    span.was_repaired = kind == TRACE_REPAIRED_EXIT;
    if (!trace->open_spans.count) {
        span.start_ns = trace->first_ns;
        span.is_cut = true;
        return ARRAY_PUSH(&calls->spans, span);
    }
    struct call_span *open =
        &calls->spans.items[trace->open_spans.items[--trace->open_spans.count]];
    open->end_ns = span.end_ns;
    open->was_repaired = span.was_repaired;
    return true;
}

static void cut_open_spans(struct calls *calls, struct trace_state *trace)
{
    ARRAY_EACH(index, &trace->open_spans) {
        calls->spans.items[*index].end_ns = trace->last_ns;
        calls->spans.items[*index].is_cut = true;
    }
    trace->open_spans.count = 0;
}

bool load_trace(struct loader *loader, struct record *record, struct calls_part *part)
{
    uint32_t thread = loaded_thread(loader, record, 0);
    msgpack_object_array events = record_field(record, 1, MSGPACK_OBJECT_ARRAY).via.array;
    if (!selection_wants_part(loader->selection, PART_CALLS) || !thread_is_chosen(loader, thread))
        return true;
    struct trace_state *trace = trace_of(part, thread);
    if (!trace)
        return false;
    uint64_t time_ns = 0;
    for (uint32_t i = 0; i + 1 < events.size; i += 2) {
        time_ns += record_value(record, &events.ptr[i], LARGEST_FIGURE);
        uint64_t code = record_value(record, &events.ptr[i + 1], LARGEST_FIGURE);
        uint64_t location = code / TRACE_KIND_COUNT;
        record->is_malformed |=
            time_ns > LARGEST_FIGURE ||
            (location ? location >= loader->location_matches.count : code != TRACE_ENTRY);
        if (record->is_malformed)
            return true;
        if (!selection_has_time(loader->selection, time_ns))
            continue;
        if (!location) {
            cut_open_spans(&part->calls, trace);
            continue;
        }
        uint32_t function =
            function_at(loader->profile, loader->location_base + (uint32_t)location);
        trace->last_ns = max_u64(trace->last_ns, loader->time_offset_ns + time_ns);
        if (!add_event(&part->calls, trace, function, code % TRACE_KIND_COUNT))
            return false;
    }
    return true;
}

static int compare_spans(const void *left, const void *right)
{
    const struct call_span *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

void end_traces(struct calls_part *part)
{
    if (!part->traces.count)
        return;
    MAP_EACH(entry, &part->traces) {
        struct trace_state *trace = (struct trace_state *)entry->value;
        cut_open_spans(&part->calls, trace);
        ARRAY_FREE(&trace->open_spans);
        free(trace);
    }
    map_free(&part->traces);
    ARRAY_SORT(&part->calls.spans, compare_spans);
}
