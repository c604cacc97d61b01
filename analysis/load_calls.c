/* Loads exact calls: sums the pairs, turns the trace's entries and exits into spans, and says what
 * makes the counts less than they seem. */
#include <inttypes.h>

#include "analysis/calls.h"
#include "analysis/loader.h"
#include "base/common.h"
#include "runtime/rtprof.h"

static const uint64_t largest_figure = UINT64_C(1) << 62;

/* One thread's trace in the current file. */
struct trace_state {
    ARRAY(size_t) open_spans;
    uint64_t first_ns, last_ns;
};

struct calls_part {
    struct calls calls;
    struct intern_table pair_keys; /* id - 1 is the pair's index */
    struct map traces;             /* thread to struct trace_state * */
};

static uint32_t function_at(const struct profile *profile, uint32_t location)
{
    return location_outermost(profile, location)->function;
}

/* The site has a line of the caller, unless the call came through code that is not counted. At the
 * hook of an inlined function, the innermost line is the callee's own. */
static void find_call_line(const struct profile *profile, uint32_t site, bool is_inlined,
                           struct call_pair *pair)
{
    const struct location *location = &profile->locations.items[site];
    pair->file = profile->lines.items[0].file;
    for (uint32_t i = is_inlined && location->line_count > 1; i < location->line_count; i++) {
        const struct line *line = &profile->lines.items[location->first_line + i];
        if (line->function == pair->caller) {
            pair->file = line->file;
            pair->line = line->number;
            return;
        }
    }
}

static void read_figures(struct record *record, uint32_t index, uint64_t *figures, size_t count,
                         size_t signed_one)
{
    msgpack_object_array array = record_field(record, index, MSGPACK_OBJECT_ARRAY).via.array;
    for (size_t i = 0; i < count && i < array.size; i++) {
        bool is_negative = i == signed_one && array.ptr[i].type == MSGPACK_OBJECT_NEGATIVE_INTEGER;
        figures[i] = is_negative ? (uint64_t)array.ptr[i].via.i64
                                 : record_value(record, &array.ptr[i], largest_figure);
    }
}

static struct call_pair *find_pair(struct calls_part *part, const struct call_pair *pair)
{
    const uint64_t key[] = {map_pair(pair->caller, pair->callee),
                            map_pair(pair->caller_level, pair->callee_level), pair->line,
                            (uintptr_t)pair->file};
    uint32_t id;
    if (!intern_bytes(&part->pair_keys, key, sizeof key, &id) ||
        (id > part->calls.pairs.count && !ARRAY_PUSH(&part->calls.pairs, *pair)))
        return NULL;
    return &part->calls.pairs.items[id - 1];
}

static bool thread_is_chosen(const struct loader *loader, uint32_t thread)
{
    return thread && loader->threads_chosen.items[thread - loader->thread_base];
}

static bool load_pair(struct loader *loader, struct record *record, struct calls_part *part)
{
    struct profile *profile = loader->profile;
    uint32_t thread = loaded_thread(loader, record, 0);
    struct call_pair key = {.caller = function_at(profile, loaded_location(loader, record, 1)),
                            .callee = function_at(profile, loaded_location(loader, record, 2)),
                            .caller_level = record_id(record, 3, MAX_CALL_LEVEL + 1),
                            .callee_level = record_id(record, 4, MAX_CALL_LEVEL + 1)};
    find_call_line(profile, loaded_location(loader, record, 5), record_id(record, 6, 2), &key);
    uint64_t calls = record_uint(record, 7);
    uint64_t costs[COST_COUNT] = {0};
    uint64_t memo[MEMO_FIGURE_COUNT] = {0};
    read_figures(record, 8, costs, COST_COUNT, COST_HEAP_BYTES);
    read_figures(record, 9, memo, MEMO_FIGURE_COUNT, SIZE_MAX);
    record->is_malformed |= !thread || !key.callee;
    profile->has_calls = true;
    if (record->is_malformed || !thread_is_chosen(loader, thread))
        return true;
    struct call_pair *pair = find_pair(part, &key);
    if (!pair)
        return false;
    pair->calls += calls;
    profile->functions.items[pair->callee].calls += calls;
    for (int cost = 0; cost < COST_COUNT; cost++)
        pair->costs[cost] = (int64_t)((uint64_t)pair->costs[cost] + costs[cost]);
    for (int figure = 0; figure < MEMO_FIGURE_COUNT; figure++)
        pair->memo[figure] += memo[figure];
    return true;
}

static struct trace_state *trace_of(struct calls_part *part, uint32_t thread)
{
    struct trace_state *trace = (struct trace_state *)map_get(&part->traces, thread);
    if (trace)
        return trace;
    trace = calloc(1, sizeof *trace);
    if (trace && map_put(&part->traces, thread, (uintptr_t)trace))
        return trace;
    free(trace);
    return NULL;
}

/* `span` has the event's function and thread, and its time at both ends. */
static bool add_event(struct calls *calls, struct trace_state *trace, struct call_span span,
                      enum trace_kind kind)
{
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

static bool load_trace(struct loader *loader, struct record *record, struct calls_part *part)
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
        time_ns += record_value(record, &events.ptr[i], largest_figure);
        uint64_t code = record_value(record, &events.ptr[i + 1], largest_figure);
        uint64_t location = code / TRACE_KIND_COUNT;
        record->is_malformed |=
            time_ns > largest_figure ||
            (location ? location >= loader->location_matches.count : code != TRACE_ENTRY);
        if (record->is_malformed)
            return true;
        if (!selection_has_time(loader->selection, time_ns))
            continue;
        if (!location) {
            cut_open_spans(&part->calls, trace);
            continue;
        }
        trace->last_ns = max_u64(trace->last_ns, loader->time_offset_ns + time_ns);
        trace->first_ns = trace->first_ns ? trace->first_ns : trace->last_ns;
        struct call_span span = {
            .start_ns = trace->last_ns,
            .end_ns = trace->last_ns,
            .function = function_at(loader->profile, loader->location_base + (uint32_t)location),
            .thread = thread};
        if (!add_event(&part->calls, trace, span, code % TRACE_KIND_COUNT))
            return false;
    }
    return true;
}

static void load_losses(struct loader *loader, struct record *record, struct calls *calls)
{
    uint32_t process = loaded_process(loader, record, 0);
    if (selection_has_process(loader->selection, loader->profile, process))
        for (uint32_t loss = 0; loss < LOSS_COUNT; loss++)
            calls->losses[loss] += record_uint(record, 1 + loss);
}

static bool on_record(struct loader *loader, struct record *record)
{
    if (record->type < RECORD_CALLS || record->type > RECORD_CALL_LOSSES)
        return true;
    struct calls_part *part = loader_part(loader, PART_CALLS, sizeof *part);
    if (!part)
        return false;
    if (record->type == RECORD_CALLS)
        return load_pair(loader, record, part);
    if (record->type == RECORD_CALL_TRACE)
        return load_trace(loader, record, part);
    load_losses(loader, record, &part->calls);
    return true;
}

static void end_traces(struct calls_part *part)
{
    MAP_EACH(entry, &part->traces) {
        struct trace_state *trace = (struct trace_state *)entry->value;
        cut_open_spans(&part->calls, trace);
        ARRAY_FREE(&trace->open_spans);
        free(trace);
    }
    map_free(&part->traces);
}

static int compare_spans(const void *left, const void *right)
{
    const struct call_span *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

static bool on_file_end(struct loader *loader)
{
    struct calls_part *part = loader->profile->parts[PART_CALLS];
    if (part && part->traces.count) {
        end_traces(part);
        ARRAY_SORT(&part->calls.spans, compare_spans);
    }
    return true;
}

static bool add_doubts(struct profile *profile)
{
    static const char *const sentences[LOSS_COUNT] = {
        [LOSS_REPAIRED_EXITS] = "calls were left without an exit (by longjmp, an exception or a "
                                "continuation); each ends where that was noticed.",
        [LOSS_MISSED_CALLS] = "calls were not counted: they came from a signal handler that "
                              "interrupted the counter or from a thread's last destructors, or its "
                              "memory was full.",
        [LOSS_UNTRACED_EVENTS] = "entries and exits are beyond the trace's cap of about 2 million "
                                 "a process; the counts still cover them.",
        [LOSS_UNREMEMBERED_CALLS] = "calls had new arguments when memo's table was full, so their "
                                    "repeats are not seen.",
    };
    const struct calls *calls = profile_calls(profile);
    uint64_t asked = profile->settings.calls;
    if (asked && !(asked & RTPROF_CALLS_LINES) && !profile->has_calls &&
        !profile_warn(profile, "No calls were counted: build C or C++ with -finstrument-functions "
                               "(Guile: #:count-calls? #t; a runtime: rtprof_enter)."))
        return false;
    for (int loss = 0; calls && loss < LOSS_COUNT; loss++)
        if (calls->losses[loss] &&
            !profile_warn(profile, "%" PRIu64 " %s", calls->losses[loss], sentences[loss]))
            return false;
    return true;
}

static void free_part(void *memory)
{
    struct calls_part *part = memory;
    end_traces(part);
    ARRAY_FREE(&part->calls.pairs);
    ARRAY_FREE(&part->calls.spans);
    intern_table_free(&part->pair_keys);
    free(part);
}

const struct part_loader calls_loader = {.on_record = on_record,
                                         .on_file_end = on_file_end,
                                         .add_doubts = add_doubts,
                                         .free = free_part};
