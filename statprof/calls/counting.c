#include "statprof/calls/counting.h"

#include "runtime/handler/send.h"
#include "runtime/handler/unwind/unwind.h"
#include "runtime/process/threads.h"
#include "statprof/calls/callees.h"
#include "statprof/calls/lanes.h"
#include "statprof/calls/memo.h"
#include "statprof/calls/own_profiler.h"
#include "statprof/calls/state.h"

#define MORE_METERS (RTPROF_CALLS_CPU | RTPROF_CALLS_MEMORY)

ALWAYS_INLINE void book_at_meters(const struct call_counter *counter, struct shared_pair *pair,
                                  bool is_entry)
{
    if (RARELY(counter->options & MORE_METERS))
        book(pair, is_entry, counter->lane->meters, COST_COUNT);
    else
        book(pair, is_entry, counter->lane->meters, BASIC_METERS);
}

ALWAYS_INLINE void read_meters(struct call_counter *counter, const struct call_thread *thread)
{
    counter->lane->meters[COST_WALL_NS] = read_ticks(counter->uses_tsc);
    counter->lane->meters[COST_ALLOCATED_BYTES] = thread->meters->allocated_bytes;
    if (RARELY(counter->options & MORE_METERS))
        counter_read_more_meters(counter, thread_self);
}

ALWAYS_INLINE void close_frames(struct call_counter *counter, struct closing closing)
{
    while (counter->stack.top > closing.top) {
        const struct call_frame *frame = counter->stack.top--;
        bool was_skipped = frame > closing.last_reported;
        if (!frame->pair)
            continue;
        frame->counted->next_node = frame->node;
        book_at_meters(counter, frame->pair, false);
        if (RARELY(was_skipped))
            count_loss(counter->shared, LOSS_REPAIRED_EXITS);
        if (RARELY(counter->options & RTPROF_CALLS_TRACE))
            counter_trace(counter, frame->pair, was_skipped ? TRACE_REPAIRED_EXIT : TRACE_EXIT);
    }
}

/* An inlined function has no return address of its own; its hook is where the call was. */
ALWAYS_INLINE uintptr_t site_of(const struct call_frame *frame, const struct call_event *event)
{
    if (event->kind != NATIVE_ENTRY)
        return 0;
    return frame[-1].native_position == event->position ? event->hook_address
                                                        : event->return_address;
}

/* False when there was no room to count it. */
ALWAYS_INLINE bool open_frame(struct call_counter *counter, const struct call_event *event)
{
    struct call_frame *frame = shadow_stack_push(&counter->stack, event);
    if (RARELY(!frame || !event->function))
        return frame != NULL;
    uint32_t node = (uint32_t)wide_map_get(&counter->function_indexes, event->function, 0)
                    << LEVEL_BITS;
    if (RARELY(!node || function_of_node(counter, node)->code_epoch != call_code_epoch))
        node = counter_meet_function(counter, frame) << LEVEL_BITS;
    if (RARELY(!node || function_of_node(counter, node)->is_skipped))
        return node != 0;
    struct counted_function *function = function_of_node(counter, node);
    node = function->next_node;
    uintptr_t site = site_of(frame, event);
    struct shared_pair *pair = (struct shared_pair *)wide_map_get(
        &counter->pairs, (uint64_t)frame->node << 32 | node, site);
    if (RARELY(!pair))
        pair = counter_add_pair(counter, node, frame, site);
    if (RARELY(!pair))
        return false;
    function->next_node = node_after(node);
    frame->node = node;
    frame->pair = pair;
    frame->counted = function;
    book_at_meters(counter, pair, true);
    if (RARELY(counter->options & RTPROF_CALLS_TRACE))
        counter_trace(counter, pair, TRACE_ENTRY);
    return true;
}

ALWAYS_INLINE bool count_event(struct call_counter *counter, const struct call_thread *thread,
                               const struct call_event *event)
{
    if (RARELY(counter->epoch != counter->wanted_epoch) && !counter_restart(counter))
        return !counter->wanted_epoch;
    read_meters(counter, thread);
    struct closing closing = shadow_stack_closing(&counter->stack, event);
    close_frames(counter, closing);
    /* After a tail call, the result that was awaited is still to come. */
    if (RARELY(counter->awaited_count))
        memo_abandon(counter,
                     shadow_depth(&counter->stack,
                                  event_is_entry(event) ? closing.last_reported : closing.top));
    return !event_is_entry(event) || open_frame(counter, event);
}

ALWAYS_INLINE bool is_counting(const struct thread *self, const struct call_thread *thread,
                               int slot)
{
    return thread->counters[slot].wanted_epoch && !self->in[slot].is_muted &&
           recording_accepts(&agent.recordings[slot]);
}

/* The event that was cut off may have left anything half done. */
static __attribute__((noinline, cold)) void start_afresh(struct call_thread *thread)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    thread->generation = 0;
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        counter_end_lane(&thread->counters[slot]);
    if (!atomic_flag_test_and_set(&warned))
        agent_warn("A signal handler jumped out of the counter of calls. The calls that were open "
                   "end there, and their later callees appear under main().");
}

ALWAYS_INLINE bool begin_work(struct call_thread *thread, uintptr_t sp, uintptr_t *outer_work)
{
    uintptr_t busy_sp = atomic_load_explicit(&thread->busy_sp, memory_order_relaxed);
    if (RARELY(busy_sp) && event_is_nested(sp, busy_sp))
        return false;
    atomic_store_explicit(&thread->busy_sp, sp, memory_order_relaxed);
    if (RARELY(busy_sp))
        start_afresh(thread);
    *outer_work = own_work_begin(sp - 1);
    *outer_work = busy_sp ? 0 : *outer_work;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

ALWAYS_INLINE void end_work(struct call_thread *thread, uintptr_t outer_work)
{
    atomic_signal_fence(memory_order_seq_cst);
    own_work_end(outer_work);
    atomic_store_explicit(&thread->busy_sp, 0, memory_order_release);
}

/* Lets the thread's next calls take the short way, if its counting is as plain as that assumes.
 * `generation` is from before anything else was read. */
static void leave_shortcut(struct call_thread *thread, const struct call_event *event,
                           struct rule rule, uint32_t generation)
{
    const unsigned plain = RTPROF_CALLS_COUNT | RTPROF_CALLS_NO_BUILTINS;
    enum recording_slot slot =
        call_recordings[RECORDING_API].options ? RECORDING_API : RECORDING_OUTER;
    struct call_counter *counter = &thread->counters[slot];
    if ((call_listeners & ~plain) ||
        (slot == RECORDING_API && call_recordings[RECORDING_OUTER].options) ||
        !is_counting(thread_self, thread, slot) || counter->epoch != counter->wanted_epoch ||
        !counter->uses_tsc)
        return;
    if (counter->stack.handler_depth) {
        thread->generation = 0;
        return;
    }
    thread->stamp += (uint64_t)(thread->generation != generation) << 32;
    thread->is_muted = &thread_self->in[slot].is_muted;
    thread->is_accepted = &agent.accepting[slot];
    thread->sole_counter = counter;
    calls_self = thread;
    atomic_store_explicit(&thread->generation, generation, memory_order_relaxed);
    const struct call_frame *frame = counter->stack.top;
    if (!frame->pair || frame->hook_address != event->hook_address || !rule_is_ordinary(rule))
        return;
    *shortcut_for(thread, frame[-1].node, event) =
        (struct shortcut){.hook_address = event->hook_address,
                          .return_address = event->return_address,
                          .function = event->function,
                          .pair = frame->pair,
                          .context = thread->stamp + frame[-1].node,
                          .node = frame->node,
                          .next_node = node_after(frame->node),
                          .counted = frame->counted,
                          .position_offset = (int32_t)words_to_bytes(rule.sp_words),
                          .is_from_bp = rule.kind == RULE_FROM_BP,
                          .is_inlined = frame[-1].native_position == event->position};
}

static __attribute__((noinline, cold)) void miss_call(const struct thread *self)
{
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        const struct call_recording *shared = &call_recordings[slot];
        if (self ? is_counting(self, call_thread_of(self), slot)
                 : shared->options && recording_accepts(shared->recording))
            count_loss(shared, LOSS_MISSED_CALLS);
    }
}

ALWAYS_INLINE void count_everywhere(struct call_event event, uintptr_t bp)
{
    struct thread *self = thread_current();
    struct call_thread *thread = call_thread_of(self);
    uintptr_t outer_work;
    if (RARELY(!thread || !begin_work(thread, event.sp, &outer_work))) {
        if (event_is_entry(&event) && (thread || !self))
            miss_call(self);
        return;
    }
    uint32_t generation = call_generation;
    struct rule rule = {.kind = RULE_UNKNOWN};
    if (event.kind == NATIVE_ENTRY)
        rule = unwind_rule_for(event.hook_address - 1);
    /* Without unwind tables, the position stays a point within the frame. */
    if (rule_is_ordinary(rule))
        event.position =
            (rule.kind == RULE_FROM_SP ? event.sp : bp) + words_to_bytes(rule.sp_words);
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        if (is_counting(self, thread, slot) &&
            RARELY(!count_event(&thread->counters[slot], thread, &event)) && event_is_entry(&event))
            count_loss(&call_recordings[slot], LOSS_MISSED_CALLS);
    if (event.kind == NATIVE_ENTRY)
        leave_shortcut(thread, &event, rule, generation);
    end_work(thread, outer_work);
}

ALWAYS_INLINE void report(struct call_event event, uintptr_t bp)
{
    unsigned listeners = atomic_load_explicit(&call_listeners, memory_order_relaxed);
    if (listeners & RTPROF_CALLS_COUNT && agent_counts_calls())
        count_everywhere(event, bp);
    if (RARELY(listeners & LISTENER_PROFILER))
        profiler_tell(event);
}

void calls_report_native_entry(struct call_event event, uintptr_t bp)
{
    event.kind = NATIVE_ENTRY;
    report(event, bp);
}

void calls_report_native_exit(struct call_event event)
{
    event.kind = NATIVE_EXIT;
    report(event, 0);
}

void rtprof_enter(const struct rtprof_callee *callee, size_t position)
{
    report((struct call_event){.kind = RUNTIME_ENTRY,
                               .function = (uintptr_t)callee,
                               .position = position,
                               .sp = CALLERS_SP()},
           0);
}

void rtprof_leave(size_t position)
{
    report((struct call_event){.kind = RUNTIME_EXIT, .position = position, .sp = CALLERS_SP()}, 0);
}

void rtprof_unwind(size_t position)
{
    report((struct call_event){.kind = RUNTIME_UNWIND, .position = position, .sp = CALLERS_SP()},
           0);
}

static void tell_memo(void (*note)(struct call_counter *counter, uint64_t hash), uint64_t hash)
{
    struct thread *self = thread_self;
    struct call_thread *thread = call_thread_of(self);
    uintptr_t outer_work;
    if (!(call_listeners & RTPROF_CALLS_MEMO) || !thread ||
        !begin_work(thread, CALLERS_SP(), &outer_work))
        return;
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        struct call_counter *counter = &thread->counters[slot];
        if (is_counting(self, thread, slot) && counter->epoch == counter->wanted_epoch &&
            (counter->options & RTPROF_CALLS_MEMO))
            note(counter, hash);
    }
    end_work(thread, outer_work);
}

void rtprof_memo_arguments(uint64_t hash)
{
    tell_memo(memo_note_arguments, hash);
}

void rtprof_memo_result(uint64_t hash)
{
    tell_memo(memo_note_result, hash);
}
