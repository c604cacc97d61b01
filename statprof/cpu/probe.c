#include "statprof/cpu/probe.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/sample.h"
#include "runtime/handler/send.h"
#include "runtime/handler/wait.h"
#include "runtime/process/signals.h"
#include "statprof/cpu/handler/perf_wishes.h"
#include "statprof/cpu/handler/tick.h"

enum {
    POOL_LIMIT_IN_TICKS = 32
};

/* Of ended threads that blocked our signal, too little to send yet. */
static uint64_t unsampled_ns[RECORDING_SLOTS];

static uint64_t kernel_tick_ns(void)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return max_u64((uint64_t)resolution.tv_nsec, NS_PER_MS);
}

/* The raw call, because libc's timer_create allocates in some versions. */
static bool create_timer(struct thread_clock *clock, pid_t tid, enum recording_slot slot)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = CLOCK_SIGNAL,
                             .sigev_value.sival_int = CLOCK_TIMER_TAG + (int)slot,
                             ._sigev_un._tid = tid};
    return syscall(SYS_timer_create, thread_clock_id(tid, THREAD_CPU), &event, &clock->timer) == 0;
}

/* A drawn clock gives each tick of its first period the same chance. Another goes on from where
 * it was paused. */
static uint64_t first_delay_ns(const struct thread_clock *clock, const struct recording *recording)
{
    uint64_t period_ns = clock_wanted_period_ns(recording);
    uint64_t tick_ns = process_clocks[recording->slot].kernel_tick_ns;
    if (clock->is_drawn)
        return mix_bits(monotonic_ns()) % period_ns / tick_ns * tick_ns;
    return excess(period_ns, clock->remainder_ns);
}

static void thread_start(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    bool must_wait =
        recording->settings.attached && recording->is_starting && !thread->is_gc_marker;
    if (!recording->settings.hz || clock->claim != CLAIM_CLOSED || must_wait)
        return;
    bool was_paused = clock->recording_serial == recording->serial;
    clock->remainder_ns = was_paused ? clock->remainder_ns : 0;
    clock->recording_serial = recording->serial;
    clock->is_drawn = recording->slot == RECORDING_OUTER || !recording->is_starting;
    clock->ticks = 0;
    clock->has_wished = false;
    clock->balance_ns = was_paused ? clock->balance_ns : 0;
    clock->last = clock_read(thread->tid, false);
    clock->start_cpu_ns = clock->last.cpu_ns;
    if (thread->is_gc_marker)
        return;
    if (!create_timer(clock, thread->tid, recording->slot)) {
        if (clock->last.cpu_ns)
            agent_warn("A thread got no CPU timer, so its time is not sampled; raise `ulimit -i`.");
        return;
    }
    clock->claim = CLAIM_TAKEN;
    clock_schedule(clock, recording, first_delay_ns(clock, recording));
    clock->claim = CLAIM_OPEN;
}

static void account_gc_marker(struct recording *recording, struct thread *thread,
                              struct thread *collecting)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    if (!recording->settings.hz || !thread->in[recording->slot].is_started)
        return;
    uint64_t elapsed_ns = excess(thread_cpu_ns(thread), clock->last.cpu_ns);
    if (elapsed_ns < clock_wanted_period_ns(recording))
        return;
    clock->last.cpu_ns += elapsed_ns;
    if (!collecting || !sample_is_wanted(recording, collecting)) {
        clock_record_marker(recording, thread, MARKER_GC_MARKER, elapsed_ns);
        return;
    }
    struct time_payload payload = {elapsed_ns};
    struct sample sample = {.type = MESSAGE_CPU,
                            .thread = collecting,
                            .helper = thread,
                            .payload = {&payload, sizeof payload},
                            .flags = SAMPLE_OF_MARKER,
                            .loss_counter = COUNTER_LOST_CPU_NS,
                            .weight = elapsed_ns};
    sample_record_here(recording, &sample);
}

/* Marker threads block every signal, so their clocks are read instead. Their time goes to the stack
 * that began the collection, as it would with no markers. */
static void account_gc_markers(void)
{
    EACH_THREAD(thread) {
        EACH_RECORDING(recording)
            if (thread->is_gc_marker)
                account_gc_marker(recording, thread, thread_self);
    }
}

/* With this, a table can make up for what ran after the last sample at a low rate. */
static void count_clocked_time(struct recording *recording, const struct thread *thread)
{
    uint64_t start_ns = clock_of(thread, recording->slot)->start_cpu_ns;
    if (recording->slot != RECORDING_API || !recording->settings.hz || !recording_enter(recording))
        return;
    recording_count(recording, COUNTER_CLOCKED_CPU_NS, excess(thread_cpu_ns(thread), start_ns));
    recording_leave(recording);
}

static void thread_stop(struct recording *recording, struct thread *thread)
{
    struct thread_clock *clock = clock_of(thread, recording->slot);
    count_clocked_time(recording, thread);
    if (thread->is_gc_marker)
        account_gc_marker(recording, thread, NULL);
    if (!claim_wait(&clock->claim))
        return;
    uint64_t ran_ns = excess(thread_cpu_ns(thread), clock->last.cpu_ns);
    uint64_t tail_ns = excess(ran_ns, clock->perf.given_ns);
    process_clocks[recording->slot].cpu_ns += ran_ns;
    clock_release(recording, clock);
    if (tail_ns > clock_longest_gap_ns(clock))
        clock_record_marker(recording, thread, MARKER_UNSAMPLED_THREAD, tail_ns);
    else
        clock->balance_ns += (int64_t)tail_ns;
    /* Beyond this it is the drift of a long run, which no later sample should pay for. */
    clock->balance_ns = clock_within_chance_ns(clock, clock->balance_ns);
    if (clock->balance_ns > 0) {
        clock->remainder_ns += (uint64_t)clock->balance_ns;
        clock->balance_ns = 0;
    }
}

void clocks_set_running(bool run)
{
    EACH_THREAD(thread) {
        EACH_RECORDING(recording)
            if (thread->in[recording->slot].is_started && !thread->is_gc_marker)
                (run ? thread_start : thread_stop)(recording, thread);
    }
}

static bool blocks_our_signal(const struct thread *thread)
{
    sigset_t blocked;
    return thread->tid == gettid() && pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 &&
           sigismember(&blocked, CLOCK_SIGNAL) == 1;
}

/* What an ending thread's samples are short by, or over, goes to those that begin later. */
static void pass_on_balance(struct recording *recording, struct thread *thread)
{
    const struct thread_clock *clock = clock_of(thread, recording->slot);
    _Atomic int64_t *pool_ns = &process_clocks[recording->slot].pool_ns;
    uint64_t *lost_ns = &unsampled_ns[recording->slot];
    if (!recording->is_running || clock->recording_serial != recording->serial || !clock->tick_ns)
        return;
    if (!clock->ticks && blocks_our_signal(thread))
        *lost_ns += clock->remainder_ns;
    else
        *pool_ns += (int64_t)clock->remainder_ns + clock->balance_ns;
    /* So many in a row have missed the ticks that it is no longer chance. */
    if (*pool_ns > POOL_LIMIT_IN_TICKS * (int64_t)clock->tick_ns)
        *lost_ns += (uint64_t)atomic_exchange(pool_ns, 0);
    if (*lost_ns >= clock->tick_ns) {
        clock_record_marker(recording, thread, MARKER_UNSAMPLED_THREAD, *lost_ns);
        *lost_ns = 0;
    }
}

static void thread_end(struct thread *thread)
{
    EACH_RECORDING(recording)
        pass_on_balance(recording, thread);
}

/* Timers and perf events are not inherited. */
static void forked(void)
{
    if (thread_self)
        memset(clock_of(thread_self, 0), 0, clock_slot.bytes);
}

static void start(struct recording *recording)
{
    static uint32_t serials[RECORDING_SLOTS];
    if (!recording->settings.hz)
        return;
    if (serials[recording->slot] != recording->serial) {
        serials[recording->slot] = recording->serial;
        process_clocks[recording->slot] =
            (struct process_clock){.kernel_tick_ns = kernel_tick_ns()};
        unsampled_ns[recording->slot] = 0;
    }
    signal_claim((struct signal_owner){clock_sent_signal, clock_handle_signal});
}

/* The host is about to get the signal back, so the events must have stopped. A recorder that is too
 * busy to say so now may do it at a later stop. */
static void stop(struct recording *recording)
{
    static uint32_t doubted_serials[RECORDING_SLOTS];
    uint32_t *doubted = &doubted_serials[recording->slot];
    if (agent.is_exiting || !recording->serial)
        return;
    if (!recording->recorder_is_gone && !perf_wishes_await(recording))
        *doubted = *doubted ? *doubted : recording->serial;
    else if (*doubted == recording->serial)
        *doubted = 0;
    signal_keep(doubted_serials[RECORDING_OUTER] || doubted_serials[RECORDING_API]);
}

const struct probe clock_probe = {.slot = &clock_slot,
                                  .start = start,
                                  .stop = stop,
                                  .thread_start = thread_start,
                                  .thread_stop = thread_stop,
                                  .thread_end = thread_end,
                                  .collection_end = account_gc_markers,
                                  .forked = forked};
