#include "statprof/calls/probe.h"

#include "runtime/handler/send.h"
#include "runtime/handler/wait.h"
#include "statprof/calls/callees.h"
#include "statprof/calls/handler/call_stubs.h"
#include "statprof/calls/lanes.h"
#include "statprof/calls/native_hooks.h"
#include "statprof/calls/state.h"

static const uint64_t patience_ns = 200 * NS_PER_MS;

int rtprof_calls_wanted(void)
{
    unsigned listeners = call_listeners;
    unsigned wanted = listeners & LISTENER_PROFILER ? RTPROF_CALLS_COUNT : 0;
    EACH_RECORDING(recording)
        if (recording_accepts(recording))
            wanted |= (unsigned)recording->settings.calls;
    return (int)(wanted | (agent_counts_calls() ? listeners & ~(unsigned)OTHER_LISTENERS : 0));
}

static void set_options(struct call_recording *shared, unsigned options)
{
    shared->options = options;
    unsigned listeners = call_listeners & OTHER_LISTENERS;
    for (int slot = 0; slot < RECORDING_SLOTS; slot++)
        listeners |= call_recordings[slot].options;
    call_listeners = listeners;
    agent.wanted_meters = (listeners & RTPROF_CALLS_COUNT ? METER_BYTES : 0) |
                          (listeners & RTPROF_CALLS_MEMORY ? METER_HEAP_PEAK : 0);
    invalidate_shortcuts();
}

/* A thread that was counting when the last recording stopped must not write into the next arena. */
static void wait_for_late_threads(enum recording_slot slot)
{
    EACH_THREAD(each) {
        const struct call_thread *thread = call_thread_of(each);
        if (thread && each != thread_self)
            WAIT_WHILE(thread->counters[slot].lane_block && thread->busy_sp, patience_ns)
                continue;
    }
}

static void start(struct recording *recording)
{
    struct call_recording *shared = &call_recordings[recording->slot];
    /* Unknown bits could be taken for OTHER_LISTENERS. */
    const unsigned known_options = 2 * RTPROF_CALLS_NO_BUILTINS - 1;
    unsigned options = recording->settings.calls & known_options;
    if (!(options & ~(unsigned)RTPROF_CALLS_LINES))
        return;
    shared->recording = recording;
    if (shared->serial != recording->serial) {
        wait_for_late_threads(recording->slot);
        skip_list_apply(shared);
        if (!arena_open(shared)) {
            agent_warn("Calls are not counted: their shared memory could not be made or handed to "
                       "the recorder; check `ulimit -v`, `-f` and `-n`.");
            return;
        }
    }
    set_options(shared, options | RTPROF_CALLS_COUNT);
    call_hooks_attach();
}

static void stop(struct recording *recording)
{
    set_options(&call_recordings[recording->slot], 0);
}

static void modules_changed(void)
{
    call_code_epoch++;
    invalidate_shortcuts();
}

static void thread_start(struct recording *recording, struct thread *thread)
{
    static uint32_t epochs;
    struct call_recording *shared = &call_recordings[recording->slot];
    if (!shared->options || thread->is_gc_marker)
        return;
    if (!call_thread_of(thread))
        *(struct call_thread **)thread_slot_of(thread, &calls_slot) =
            agent_map(sizeof(struct call_thread));
    struct call_thread *state = call_thread_of(thread);
    if (!state) {
        agent_warn("Memory ran out, so the calls of a thread are not counted.");
        return;
    }
    /* The last thread to have this state may have ended in the middle of an event. */
    if (state->serial != thread->serial)
        state->busy_sp = 0;
    state->serial = thread->serial;
    state->meters = &thread->meters;
    thread->meters.is_on = true;
    state->counters[recording->slot].shared = shared;
    state->counters[recording->slot].wanted_epoch = ++epochs;
    state->generation = 0;
}

static void thread_stop(struct recording *recording, struct thread *thread)
{
    struct call_thread *state = call_thread_of(thread);
    if (!state)
        return;
    state->generation = 0;
    counter_stop(&state->counters[recording->slot], thread);
}

static void thread_end(struct thread *thread)
{
    if (calls_self == call_thread_of(thread))
        calls_self = NULL;
}

/* The arenas are the parent's, and the child must not touch them. */
static void forked(void)
{
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        set_options(&call_recordings[slot], 0);
        for (struct thread *each = agent.threads; each; each = each->next) {
            struct call_thread *thread = call_thread_of(each);
            if (!thread)
                continue;
            /* Another thread's tables may be half changed, so they are dropped and not freed. */
            if (each != thread_self)
                thread->counters[slot] = (struct call_counter){0};
            thread->counters[slot].wanted_epoch = thread->counters[slot].lane_block = 0;
        }
    }
}

const struct probe calls_probe = {.slot = &calls_slot,
                                  .modules_changed = modules_changed,
                                  .start = start,
                                  .stop = stop,
                                  .thread_start = thread_start,
                                  .thread_stop = thread_stop,
                                  .thread_end = thread_end,
                                  .forked = forked,
                                  .decorate = call_stubs_decorate};
