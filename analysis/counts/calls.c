/* Loads exact calls: sums the pairs, and says what makes the counts less than they seem. */
#include "analysis/counts/calls.h"

#include <inttypes.h>

#include "analysis/counts/load_trace.h"
#include "include/rtprof.h"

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
                                 : record_value(record, &array.ptr[i], LARGEST_FIGURE);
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

static bool on_file_end(struct loader *loader)
{
    struct calls_part *part = loader->profile->parts[PART_CALLS];
    if (part)
        end_traces(part);
    return true;
}

const struct calls *profile_calls(const struct profile *profile)
{
    const struct calls_part *part = profile->parts[PART_CALLS];
    return part ? &part->calls : NULL;
}

static bool add_doubts(struct profile *profile)
{
    static const char *const sentences[LOSS_COUNT] = {
        [LOSS_REPAIRED_EXITS] = "calls were left without an exit (by longjmp, an exception or a "
                                "continuation); each ends where that was noticed.",
        [LOSS_MISSED_CALLS] = "calls were not counted: they came from a signal handler that "
                              "interrupted the counter, from a thread's last destructors or from "
                              "the very end of a stack, or its memory was full.",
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
