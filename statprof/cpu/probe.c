#include "statprof/cpu/probe.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/send.h"
#include "runtime/handler/thread.h"
#include "runtime/handler/wait.h"
#include "runtime/process/signals.h"
#include "statprof/cpu/handler/tick.h"

static uint64_t orphaned_ns[RECORDING_SLOTS];

static uint64_t kernel_tick_ns(void)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return max_u64((uint64_t)resolution.tv_nsec, NS_PER_MS);
}

/* The raw calls, because libc's timer_create allocates in some versions. */
static bool start_timer(struct thread_clock *clock, pid_t tid, enum recording_slot slot)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = CLOCK_SIGNAL,
                             .sigev_value.sival_int = CLOCK_TIMER_TAG + (int)slot,
                             ._sigev_un._tid = tid};
    if (syscall(SYS_timer_create, thread_clock_id(tid, THREAD_CPU), &event, &clock->timer) != 0)
        return false;
    struct itimerspec schedule = {
        .it_interval = timespec_of(clock->period_ns),
        .it_value = timespec_of(max_u64(excess(clock->period_ns, clock->remainder_ns), 1))};
    clock->claim = CLAIM_OPEN;
    syscall(SYS_timer_settime, clock->timer, 0, &schedule, NULL);
    return true;
}

static void thread_start(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    if (!recording->settings.hz || clock->claim != CLAIM_CLOSED)
        return;
    if (clock->recording_serial != recording->serial) {
        clock->recording_serial = recording->serial;
        clock->remainder_ns = orphaned_ns[recording->slot];
        orphaned_ns[recording->slot] = 0;
    }
    clock->period_ns = NS_PER_SECOND / recording->settings.hz;
    clock->tick_ns = max_u64(clock->period_ns, kernel_tick_ns());
    clock->wants_perf = clock->period_ns < clock->tick_ns;
    clock->slow_samples = 0;
    clock->cpu_ns = clock_ns(thread_clock_id(thread->tid, THREAD_CPU));
    clock->user_ns = clock_ns(thread_clock_id(thread->tid, THREAD_TICKS_USER));
    if (!thread->is_gc_marker && !start_timer(clock, thread->tid, recording->slot) && clock->cpu_ns)
        agent_warn("A thread got no CPU timer, so its time is not sampled; raise `ulimit -i`.");
}

static uint64_t unaccounted_ns(const struct thread_clock *clock, pid_t tid)
{
    if (!clock->perf_page)
        return excess(clock_ns(thread_clock_id(tid, THREAD_CPU)), clock->cpu_ns);
    uint64_t missed_ns = excess(clock_ns(thread_clock_id(tid, THREAD_TICKS_TOTAL)),
                                clock->user_ns + clock->system_ns + clock->perf_ns);
    /* The event cannot be read, but on average it is halfway through a period. */
    return missed_ns + clock->period_ns / 2;
}

static void account_gc_marker(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    uint64_t elapsed_ns = unaccounted_ns(clock, thread->tid);
    if (!recording->settings.hz || !thread->in[recording->slot].is_started ||
        elapsed_ns < clock->period_ns)
        return;
    clock->cpu_ns += elapsed_ns;
    clock_record_marker(recording, thread, MARKER_GC_MARKER, elapsed_ns);
}

/* Marker threads block every signal, so their clocks are read instead. */
static void account_gc_markers(void)
{
    EACH_THREAD(thread) {
        EACH_RECORDING(recording)
            if (thread->is_gc_marker)
                account_gc_marker(recording, thread);
    }
}

static void thread_stop(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    if (thread->is_gc_marker)
        account_gc_marker(recording, thread);
    if (!claim_wait(&clock->claim))
        return;
    uint64_t elapsed_ns = unaccounted_ns(clock, thread->tid);
    clock_release(clock);
    if (elapsed_ns > clock_longest_gap_ns(clock))
        clock_record_marker(recording, thread, MARKER_UNSAMPLED_THREAD, elapsed_ns);
    else
        clock->remainder_ns += elapsed_ns;
}

/* An ending thread's remainder goes to the next new one, so that short threads add up. */
static void pass_on_remainder(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    if (!recording->is_running || clock->recording_serial != recording->serial)
        return;
    /* Threads that block our signal would pass their time on for ever. */
    if (clock->remainder_ns > clock_longest_gap_ns(clock))
        clock_record_marker(recording, thread, MARKER_UNSAMPLED_THREAD, clock->remainder_ns);
    else
        orphaned_ns[recording->slot] += clock->remainder_ns;
}

static void thread_end(struct thread *thread)
{
    EACH_RECORDING(recording)
        pass_on_remainder(recording, thread);
}

/* Timers and perf events are not inherited. */
static void forked(void)
{
    if (thread_self)
        memset(clock_of(thread_self, 0), 0, clock_slot.bytes);
}

static void start(struct recording *recording)
{
    orphaned_ns[recording->slot] = 0;
    if (recording->settings.hz)
        signal_claim((struct signal_owner){clock_sent_signal, clock_handle_signal});
}

const struct probe clock_probe = {.slot = &clock_slot,
                                  .start = start,
                                  .thread_start = thread_start,
                                  .thread_stop = thread_stop,
                                  .thread_end = thread_end,
                                  .collection_end = account_gc_markers,
                                  .forked = forked};
