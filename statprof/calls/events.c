/* Where entries and exits arrive, from instrumented code and from runtimes, and the path on which
 * they are counted. All of the usual case is inlined into each entry point. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>

#include "runtime/got.h"
#include "runtime/handler/unwind.h"
#include "statprof/calls/state.h"

#define MORE_METERS (RTPROF_CALLS_CPU | RTPROF_CALLS_MEMORY)
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* For an entry point. Asking for the frame's address makes the compiler keep a frame pointer. */
#define CALLERS_SP() ((uintptr_t)__builtin_frame_address(0) + 2 * sizeof(uintptr_t))
#define CALLERS_BP() (*(const uintptr_t *)__builtin_frame_address(0))

typedef void native_hook(void *function, void *return_address);

/* Those of a library that the program brings along, which ours would otherwise shut out. */
static native_hook *hosts_enter, *hosts_exit;

ALWAYS_INLINE void book(struct call_counter *counter, struct shared_pair *pair, bool is_entry)
{
    const uint64_t *meters = counter->lane->meters;
    uint64_t sign = is_entry ? UINT64_MAX : 1;
    uint32_t version = atomic_load_explicit(&pair->version, memory_order_relaxed) | 1;
    atomic_store_explicit(&pair->version, version, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
    pair->calls += is_entry;
    pair->open_calls -= (uint32_t)sign;
    pair->costs[COST_WALL_NS] += sign * meters[COST_WALL_NS];
    pair->costs[COST_ALLOCATED_BYTES] += sign * meters[COST_ALLOCATED_BYTES];
    if (RARELY(counter->options & MORE_METERS))
        for (int cost = COST_CPU_NS; cost < COST_COUNT; cost++)
            pair->costs[cost] += sign * meters[cost];
    atomic_store_explicit(&pair->version, version + 1, memory_order_release);
}

ALWAYS_INLINE void read_meters(struct call_counter *counter, const struct call_thread *thread)
{
    counter->lane->meters[COST_WALL_NS] = read_ticks(counter->uses_tsc);
    counter->lane->meters[COST_ALLOCATED_BYTES] = thread->allocated_bytes;
    if (RARELY(counter->options & MORE_METERS))
        counter_read_more_meters(counter, thread_self);
}

ALWAYS_INLINE void close_frames(struct call_counter *counter, struct closing closing)
{
    while (counter->stack.top > closing.top) {
        uint32_t index = counter->stack.top--;
        const struct call_frame *frame = shadow_frame(&counter->stack, index);
        bool was_skipped = index > closing.last_reported;
        if (!frame->pair)
            continue;
        function_of_node(counter, frame->node)->open_calls--;
        book(counter, frame->pair, false);
        if (RARELY(was_skipped))
            count_loss(counter->shared, LOSS_REPAIRED_EXITS, 1);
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
    node |= (uint32_t)min_u64(function->open_calls, MAX_CALL_LEVEL);
    uintptr_t site = site_of(frame, event);
    struct shared_pair *pair = (struct shared_pair *)wide_map_get(
        &counter->pairs, (uint64_t)frame->node << 32 | node, site);
    if (RARELY(!pair))
        pair = counter_add_pair(counter, node, frame, site);
    if (RARELY(!pair))
        return false;
    function->open_calls++;
    frame->node = node;
    frame->pair = pair;
    book(counter, pair, true);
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
        memo_abandon(counter, event_is_entry(event) ? closing.last_reported : closing.top);
    return !event_is_entry(event) || open_frame(counter, event);
}

ALWAYS_INLINE bool is_counting(const struct thread *self, const struct call_thread *thread,
                               int slot)
{
    return thread->counters[slot].wanted_epoch && !self->in[slot].is_muted &&
           recording_accepts(&agent.recordings[slot]);
}

/* What the counter calls in libc is hidden from samples in the same way as the sampler's calls. */
ALWAYS_INLINE bool begin_work(struct thread *self, struct call_thread *thread, uintptr_t sp,
                              bool *was_sampling)
{
    uintptr_t busy_sp = atomic_load_explicit(&thread->busy_sp, memory_order_relaxed);
    if (RARELY(busy_sp) && event_is_nested(sp, busy_sp))
        return false;
    atomic_store_explicit(&thread->busy_sp, sp, memory_order_relaxed);
    *was_sampling = self->is_sampling && !busy_sp;
    self->is_sampling = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

ALWAYS_INLINE void end_work(struct thread *self, struct call_thread *thread, bool was_sampling)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->is_sampling = was_sampling;
    atomic_store_explicit(&thread->busy_sp, 0, memory_order_release);
}

/* The caller's stack pointer, from the unwind tables; without them, a point within the frame. */
ALWAYS_INLINE uintptr_t native_position(const struct call_event *event, uintptr_t bp)
{
    struct rule rule = unwind_rule_for(event->hook_address - 1);
    if (rule.kind == RULE_FROM_SP)
        return event->sp + (uintptr_t)rule.sp_offset;
    return rule.kind == RULE_FROM_BP ? bp + (uintptr_t)rule.sp_offset : event->position;
}

static __attribute__((noinline, cold)) void miss_call(const struct thread *self)
{
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        const struct call_recording *shared = &call_recordings[slot];
        if (self ? is_counting(self, call_thread_of(self), slot)
                 : shared->options && recording_accepts(shared->recording))
            count_loss(shared, LOSS_MISSED_CALLS, 1);
    }
}

ALWAYS_INLINE void count_everywhere(struct call_event event, uintptr_t bp)
{
    struct thread *self = thread_current();
    struct call_thread *thread = call_thread_of(self);
    bool was_sampling;
    if (RARELY(!thread || !begin_work(self, thread, event.sp, &was_sampling))) {
        if (event_is_entry(&event) && (thread || !self))
            miss_call(self);
        return;
    }
    if (event.kind == NATIVE_ENTRY)
        event.position = native_position(&event, bp);
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        if (is_counting(self, thread, slot) &&
            RARELY(!count_event(&thread->counters[slot], thread, &event)) && event_is_entry(&event))
            count_loss(&call_recordings[slot], LOSS_MISSED_CALLS, 1);
    end_work(self, thread, was_sampling);
}

ALWAYS_INLINE void report(struct call_event event, uintptr_t bp)
{
    unsigned listeners = atomic_load_explicit(&call_listeners, memory_order_relaxed);
    if (listeners & RTPROF_CALLS_COUNT)
        count_everywhere(event, bp);
    if (RARELY(listeners & LISTENER_PROFILER))
        profiler_tell(event);
}

static void on_native_entry(void *function, void *return_address)
{
    report((struct call_event){.kind = NATIVE_ENTRY,
                               .function = (uintptr_t)function,
                               .position = CALLERS_SP() + sizeof(uintptr_t),
                               .sp = CALLERS_SP(),
                               .return_address = (uintptr_t)return_address,
                               .hook_address = (uintptr_t)__builtin_return_address(0)},
           CALLERS_BP());
    if (RARELY(hosts_enter))
        hosts_enter(function, return_address);
}

static void on_native_exit(void *function, void *return_address)
{
    report((struct call_event){.kind = NATIVE_EXIT,
                               .function = (uintptr_t)function,
                               .sp = CALLERS_SP(),
                               .return_address = (uintptr_t)return_address,
                               .hook_address = (uintptr_t)__builtin_return_address(0)},
           0);
    if (RARELY(hosts_exit))
        hosts_exit(function, return_address);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the compiler chooses these names
EXPORTED native_hook __cyg_profile_func_enter __attribute__((alias("on_native_entry")));
EXPORTED native_hook __cyg_profile_func_exit __attribute__((alias("on_native_exit")));
// NOLINTEND(bugprone-reserved-identifier)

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
    bool was_sampling;
    if (!(call_listeners & RTPROF_CALLS_MEMO) || !thread ||
        !begin_work(self, thread, CALLERS_SP(), &was_sampling))
        return;
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        struct call_counter *counter = &thread->counters[slot];
        if (is_counting(self, thread, slot) && counter->epoch == counter->wanted_epoch &&
            (counter->options & RTPROF_CALLS_MEMO))
            note(counter, hash);
    }
    end_work(self, thread, was_sampling);
}

void rtprof_memo_arguments(uint64_t hash)
{
    tell_memo(memo_note_arguments, hash);
}

void rtprof_memo_result(uint64_t hash)
{
    tell_memo(memo_note_result, hash);
}

static void *libcs_hook(const char *name)
{
    return got_find_symbol_beside((uintptr_t)gnu_get_libc_version(), name);
}

static native_hook *next_hook(const char *name)
{
    void *stub = libcs_hook(name);
    /* Asking for a symbol that is not there would leave the host a dlerror. */
    void *next = stub ? dlsym(RTLD_NEXT, name) : NULL;
    return next == stub ? NULL : (native_hook *)next;
}

static __attribute__((constructor)) void find_hosts_hooks(void)
{
    int saved = errno;
    hosts_enter = next_hook("__cyg_profile_func_enter");
    hosts_exit = next_hook("__cyg_profile_func_exit");
    errno = saved;
}

void call_hooks_attach(void)
{
    static const struct hook hooks[] = {{"__cyg_profile_func_enter", on_native_entry},
                                        {"__cyg_profile_func_exit", on_native_exit}};
    void *first = got_find_symbol(hooks[0].symbol);
    /* Loaded late, the agent comes after libc, and code is bound to the empty hooks there. */
    if (first == libcs_hook(hooks[0].symbol))
        got_add_hooks(hooks, COUNT_OF(hooks));
    else if (first != (void *)on_native_entry)
        agent_warn("The program has its own __cyg_profile_func_enter, so its calls do not reach "
                   "rtprof; build it without that function.");
}
