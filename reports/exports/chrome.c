/* Chrome's trace JSON, as Perfetto reads it. Stacks are begin and end events, whose order settles
 * the nesting even where times are equal. */
#include "analysis/counts/calls.h"
#include "base/common.h"
#include "reports/common/json_profile.h"
#include "reports/common/timeline.h"

/* A track is a thread id. Those that are not threads are offset beyond Linux's largest. */
enum {
    COLLECTIONS_TRACK = 1 << 22,
    SAMPLES_TRACK = 2 << 22, /* when traced calls have the thread's own */
};

/* Perfetto drops what nests deeper than 512. Of a stack beyond that, both ends are kept. */
enum {
    LEVELS_AT_EACH_END = 255,
    MOST_LEVELS = 2 * LEVELS_AT_EACH_END + 1,
};

struct track {
    uint32_t pid;
    uint64_t tid;
};

struct trace {
    const struct report *report;
    const struct profile *profile;
    struct json json;
};

/* Leaves the event open. */
static void start_event(struct trace *trace, const char *phase, const char *name,
                        struct track track, uint64_t time_ns)
{
    struct json *json = &trace->json;
    json_open_object(json, NULL);
    json_text(json, "ph", phase);
    json_text(json, "name", name);
    json_uint(json, "pid", track.pid);
    json_uint(json, "tid", track.tid);
    json_number(json, "ts", (double)time_ns / NS_PER_US);
}

static void write_end(struct trace *trace, const char *name, struct track track, uint64_t time_ns)
{
    start_event(trace, "E", name, track, time_ns);
    json_close_object(&trace->json);
}

static void write_name(struct trace *trace, const char *kind, struct track track, const char *name)
{
    start_event(trace, "M", kind, track, 0);
    json_open_object(&trace->json, "args");
    json_text(&trace->json, "name", name);
    json_close_object(&trace->json);
    json_close_object(&trace->json);
}

static struct track start_thread_track(struct trace *trace, uint32_t thread, uint32_t offset)
{
    const struct profile_thread *entry = &trace->profile->threads.items[thread];
    struct track track = {trace->profile->processes.items[entry->process].pid,
                          (uint64_t)entry->tid + offset};
    char name[256];
    snprintf(name, sizeof name, "%s%s", entry->name, offset ? " (samples)" : "");
    write_name(trace, "thread_name", track, name);
    return track;
}

/* The slices that are open on a thread's track of samples. */
struct sampled_track {
    struct track track;
    const struct stretch *last;
    ARRAY(uint32_t) functions;
};

static const struct line omitted_frames = {0};

static const char *slice_name(const struct trace *trace, uint32_t function)
{
    return function ? function_name(trace->profile, function) : "[truncated]";
}

/* Folding recursion comes first, since it loses no function. */
static bool fitting_frames(const struct profile *profile, struct frame_style style, uint32_t stack,
                           frame_list *frames)
{
    bool ok = stack_frames(profile, style, stack, frames);
    style.collapse = true;
    ok = ok && (frames->count <= MOST_LEVELS || stack_frames(profile, style, stack, frames));
    if (!ok || frames->count <= MOST_LEVELS)
        return ok;
    frames->items[LEVELS_AT_EACH_END] = &omitted_frames;
    for (size_t i = 1; i <= LEVELS_AT_EACH_END; i++)
        frames->items[LEVELS_AT_EACH_END + i] =
            frames->items[frames->count - LEVELS_AT_EACH_END + i - 1];
    frames->count = MOST_LEVELS;
    return true;
}

static void close_slices(struct trace *trace, struct sampled_track *open, size_t kept)
{
    while (open->functions.count > kept)
        write_end(trace, slice_name(trace, open->functions.items[--open->functions.count]),
                  open->track, open->last->end_ns);
}

/* A gap or a change of labels ends every slice, and a change of state the innermost. */
static size_t count_continued(const struct trace *trace, const struct sampled_track *open,
                              const struct stretch *next, const frame_list *frames)
{
    const struct stretch *last = open->last;
    if (!last || last->thread != next->thread || last->end_ns != next->start_ns)
        return 0;
    const struct context *before = &trace->profile->contexts.items[last->context];
    const struct context *after = &trace->profile->contexts.items[next->context];
    size_t most = min_u64(excess(open->functions.count, context_is_blocked(before)),
                          excess(frames->count, context_is_blocked(after)));
    size_t count = 0;
    while (before->labels == after->labels && count < most &&
           open->functions.items[count] == frames->items[count]->function)
        count++;
    return count;
}

static bool open_slices(struct trace *trace, struct sampled_track *open, const frame_list *frames)
{
    const struct context *context = &trace->profile->contexts.items[open->last->context];
    for (size_t i = open->functions.count; i < frames->count; i++) {
        uint32_t function = frames->items[i]->function;
        bool is_wait = i + 1 == frames->count && context_is_blocked(context);
        if (!ARRAY_PUSH(&open->functions, function))
            return false;
        start_event(trace, "B", slice_name(trace, function), open->track, open->last->start_ns);
        json_text(&trace->json, "cat", is_wait ? "blocked" : "sample");
        if (context->label_count)
            json_labels(&trace->json, "args", context);
        json_close_object(&trace->json);
    }
    return true;
}

static bool write_samples(struct trace *trace, uint32_t track_offset)
{
    /* The slices are time, whatever the view's measure. */
    struct report report = *trace->report;
    report.style.cut_collector = false;
    struct sampled_track open = {0};
    stretch_list stretches = {0};
    frame_list frames = {0};
    bool ok = timeline_build(&report, &stretches);
    ARRAY_EACH(stretch, &stretches) {
        ok = ok && fitting_frames(trace->profile, report.style, stretch->stack, &frames);
        if (!ok)
            break;
        close_slices(trace, &open, count_continued(trace, &open, stretch, &frames));
        if (!open.last || open.last->thread != stretch->thread)
            open.track = start_thread_track(trace, stretch->thread, track_offset);
        open.last = stretch;
        ok = open_slices(trace, &open, &frames);
    }
    close_slices(trace, &open, 0);
    ARRAY_FREE(&open.functions);
    ARRAY_FREE(&stretches);
    ARRAY_FREE(&frames);
    return ok;
}

typedef ARRAY(struct call_span) span_list;

static bool is_inside(const struct call_span *span, const struct call_span *outer)
{
    return span->thread == outer->thread && span->end_ns <= outer->end_ns &&
           span->start_ns < outer->end_ns;
}

/* A call's place among the others. */
struct nesting {
    size_t parent;        /* index + 1 */
    size_t depth, height; /* the levels above it, and the most below it */
};

/* NULL when memory ran out. */
static struct nesting *find_nesting(const struct calls *calls)
{
    const struct call_span *spans = calls->spans.items;
    struct nesting *all = calloc(calls->spans.count, sizeof *all);
    for (size_t i = 0; all && i < calls->spans.count; i++) {
        size_t parent = i;
        while (parent && !is_inside(&spans[i], &spans[parent - 1]))
            parent = all[parent - 1].parent;
        all[i] = (struct nesting){parent, parent ? all[parent - 1].depth + 1 : 0, 0};
    }
    for (size_t i = calls->spans.count; all && i-- > 0;)
        if (all[i].parent)
            all[all[i].parent - 1].height =
                max_u64(all[all[i].parent - 1].height, all[i].height + 1);
    return all;
}

/* Ends the open calls that `next` is not inside of; with NULL, all. */
static void close_calls(struct trace *trace, span_list *open, struct track track,
                        const struct call_span *next)
{
    for (; open->count; open->count--) {
        const struct call_span *last = &open->items[open->count - 1];
        if (next && is_inside(next, last))
            return;
        write_end(trace, slice_name(trace, last->function), track, last->end_ns);
    }
}

static bool write_calls(struct trace *trace, const struct calls *calls)
{
    span_list open = {0};
    struct track track = {0};
    struct nesting *nesting = find_nesting(calls);
    bool ok = nesting != NULL;
    for (size_t i = 0; ok && i < calls->spans.count; i++) {
        struct call_span span = calls->spans.items[i];
        close_calls(trace, &open, track, &span);
        if (i == 0 || calls->spans.items[i - 1].thread != span.thread)
            track = start_thread_track(trace, span.thread, 0);
        bool is_in_middle =
            nesting[i].depth >= LEVELS_AT_EACH_END && nesting[i].height >= LEVELS_AT_EACH_END;
        if (is_in_middle ? nesting[i].depth > LEVELS_AT_EACH_END
                         : trace->profile->functions.items[span.function].is_hidden)
            continue;
        if (is_in_middle && nesting[i].height > LEVELS_AT_EACH_END)
            span.function = omitted_frames.function;
        start_event(trace, "B", slice_name(trace, span.function), track, span.start_ns);
        json_text(&trace->json, "cat",
                  span.is_cut         ? "call,cut"
                  : span.was_repaired ? "call,repaired"
                                      : "call");
        json_close_object(&trace->json);
        ok = ARRAY_PUSH(&open, span);
    }
    close_calls(trace, &open, track, NULL);
    ARRAY_FREE(&open);
    free(nesting);
    return ok;
}

static void write_counter(struct trace *trace, const char *name, uint32_t pid, uint64_t time_ns,
                          double bytes)
{
    start_event(trace, "C", name, (struct track){pid, pid}, time_ns);
    json_open_object(&trace->json, "args");
    json_whole(&trace->json, "bytes", bytes);
    json_close_object(&trace->json);
    json_close_object(&trace->json);
}

static void write_collection(struct trace *trace, const struct collection *gc,
                             uint64_t *last_end_ns)
{
    struct json *json = &trace->json;
    uint32_t pid = trace->profile->processes.items[gc->process].pid;
    struct track track = {pid, (uint64_t)pid + COLLECTIONS_TRACK};
    if (!*last_end_ns)
        write_name(trace, "thread_name", track, "Collections");
    /* The steps of an incremental collection have no times of their own. */
    uint64_t pause_ns = gc->longest_pause_ns ? gc->longest_pause_ns : gc->pause_ns;
    start_event(trace, "B", "collection", track,
                max_u64(excess(gc->time_ns, pause_ns), *last_end_ns));
    json_text(json, "cat", "gc");
    json_open_object(json, "args");
    json_uint(json, "number", gc->number);
    json_uint(json, "pause_ns", gc->pause_ns);
    json_uint(json, "mark_ns", gc->mark_ns);
    json_uint(json, "sweep_ns", gc->sweep_ns);
    json_uint(json, "allocated_bytes", gc->allocated_bytes);
    json_close_object(json);
    json_close_object(json);
    *last_end_ns = max_u64(*last_end_ns, gc->time_ns);
    write_end(trace, "collection", track, *last_end_ns);
    write_counter(trace, "Heap size", pid, gc->time_ns,
                  (double)excess(gc->heap_bytes, gc->unmapped_bytes));
    if (trace->profile->settings.alloc_interval)
        write_counter(trace, "Live data (estimate)", pid, gc->time_ns, gc->live_bytes);
    if (gc->resident_bytes)
        write_counter(trace, "Resident memory", pid, gc->time_ns, (double)gc->resident_bytes);
}

static bool write_processes(struct trace *trace)
{
    const struct profile *profile = trace->profile;
    uint64_t *last_ends_ns = calloc(profile->processes.count, sizeof *last_ends_ns);
    if (!last_ends_ns)
        return false;
    for (size_t id = 1; id < profile->processes.count; id++) {
        const struct process *process = &profile->processes.items[id];
        write_name(trace, "process_name", (struct track){process->pid, process->pid},
                   process->command);
    }
    ARRAY_EACH(collection, &profile->collections)
        write_collection(trace, collection, &last_ends_ns[collection->process]);
    free(last_ends_ns);
    return true;
}

static bool write_chrome(const struct report *report)
{
    struct trace trace = {report, report->profile, {.out = report->out}};
    const struct calls *calls = profile_calls(report->profile);
    bool has_spans = calls && calls->spans.count;
    json_open_object(&trace.json, NULL);
    json_text(&trace.json, "displayTimeUnit", "ms");
    json_open_array(&trace.json, "traceEvents");
    bool ok = write_processes(&trace) && (!has_spans || write_calls(&trace, calls)) &&
              write_samples(&trace, has_spans ? SAMPLES_TRACK : 0);
    json_close_array(&trace.json);
    json_close_object(&trace.json);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct exporter chrome_exporter = {.name = "chrome",
                                         .extensions = ".trace.json .chrome.json",
                                         .needs_events = true,
                                         .wanted_parts = 1U << PART_CALLS,
                                         .write = write_chrome};
