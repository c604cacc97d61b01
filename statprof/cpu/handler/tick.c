#include "statprof/cpu/handler/tick.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/sample.h"
#include "runtime/handler/wait.h"
#include "runtime/process/handler/signal_stack.h"
#include "statprof/cpu/handler/perf_event.h"

enum {
    TICKS_PER_NAME_CHECK = 16,
    SLOW_SAMPLES_TOLERATED = 16
};

struct tick {
    struct recording *recording;
    struct thread *thread;
    struct thread_clock *clock;
    const ucontext_t *context;
};

static struct sample time_sample(struct thread *thread, const struct time_payload *payload)
{
    return (struct sample){.type = MESSAGE_CPU,
                           .thread = thread,
                           .payload = {payload, sizeof *payload},
                           .in_handler = true,
                           .loss_counter = COUNTER_LOST_CPU_NS,
                           .weight = payload->weight_ns};
}

void clock_record_marker(struct recording *recording, struct thread *thread,
                         enum frame_marker marker, uint64_t weight_ns)
{
    struct time_payload payload = {weight_ns};
    struct sample sample = time_sample(thread, &payload);
    sample_record_marker(recording, &sample, marker);
}

static void record(const struct tick *tick, uint64_t weight_ns, uint32_t flags)
{
    struct time_payload payload = {weight_ns};
    struct sample sample = time_sample(tick->thread, &payload);
    sample.registers = registers_of_context(tick->context);
    sample.flags = flags;
    sample_record(tick->recording, &sample);
    if (!tick->clock->ready_ns)
        return;
    /* Only the thread itself can tell the stack on which it was kept waiting. */
    payload.weight_ns = atomic_exchange(&tick->clock->ready_ns, 0);
    sample.type = MESSAGE_WALL;
    sample.flags = 0;
    sample.weight = 0;
    sample_record(tick->recording, &sample);
}

uint64_t clock_longest_gap_ns(const struct thread_clock *clock)
{
    return 2 * clock->tick_ns + 10 * NS_PER_MS;
}

static void stop_perf(struct thread_clock *clock)
{
    if (clock->perf_page)
        munmap(clock->perf_page, PAGE_BYTES);
    clock->perf_page = NULL;
}

/* The next tick starts a slower event. Until then the timer alone accounts for the time. */
static void back_off(const struct tick *tick, uint64_t sample_cost_ns)
{
    struct thread_clock *clock = tick->clock;
    stop_perf(clock);
    clock->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    clock->period_ns = min_u64(4 * sample_cost_ns, clock->tick_ns);
    clock->wants_perf = clock->period_ns < clock->tick_ns;
    clock->slow_samples = 0;
    recording_count(tick->recording, COUNTER_BACK_OFFS, 1);
}

/* Keeps sampling below half of the thread's time. A few slow samples are just a cold cache. */
static void record_or_back_off(const struct tick *tick, uint64_t weight_ns, uint32_t flags)
{
    struct thread_clock *clock = tick->clock;
    uint64_t start_ns = monotonic_ns();
    record(tick, weight_ns, flags);
    uint64_t spent_ns = monotonic_ns() - start_ns;
    clock->slow_samples = spent_ns > clock->period_ns / 2 ? clock->slow_samples + 1 : 0;
    if (clock->slow_samples >= SLOW_SAMPLES_TOLERATED)
        back_off(tick, spent_ns);
}

static void on_perf_signal(const struct tick *tick)
{
    struct thread_clock *clock = tick->clock;
    if (!clock->perf_page)
        return;
    clock->perf_ns += clock->perf_period_ns;
    record_or_back_off(tick, clock->period_ns, 0);
}

/* The part of some user time that perf's samples do not stand for. */
static uint64_t share_of_ticks(const struct thread_clock *clock, uint64_t user_ns)
{
    uint64_t share_ns = user_ns - user_ns * clock->period_ns / clock->perf_period_ns;
    /* But for rounding it is usually one period, which takes no room in the file. */
    bool is_one_period = share_ns + 4 - clock->period_ns <= 8;
    return is_one_period ? clock->period_ns : share_ns;
}

static void read_tick_counts(struct thread_clock *clock, pid_t tid)
{
    clock->user_ns = clock_ns(thread_clock_id(tid, THREAD_TICKS_USER));
    uint64_t total_ns = clock_ns(thread_clock_id(tid, THREAD_TICKS_TOTAL));
    clock->system_ns = max_u64(clock->system_ns, excess(total_ns, clock->user_ns));
    clock->perf_ns = 0;
    clock->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Ticks tell user time from system time, but on a shared processor it is chance how many fall on a
 * thread. A small difference is left, since a weight of one period takes no room in the file. */
static void scale_ticks(const struct thread_clock *clock, uint64_t ran_ns, uint64_t *user_ns,
                        uint64_t *system_ns)
{
    uint64_t ticked_ns = *user_ns + *system_ns;
    uint64_t error_ns = max_u64(ran_ns, ticked_ns) - min_u64(ran_ns, ticked_ns);
    if (!ticked_ns || error_ns <= clock->tick_ns / 16)
        return;
    *user_ns = (uint64_t)((double)ran_ns * (double)*user_ns / (double)ticked_ns);
    *system_ns = *system_ns ? excess(ran_ns, *user_ns) : 0;
}

/* A tick that fell in the kernel is delivered on the way out, so this stack made the
 * system call. */
static void on_tick_beside_perf(const struct tick *tick)
{
    struct thread_clock *clock = tick->clock;
    uint64_t user_ns = clock->user_ns;
    uint64_t perf_ns = clock->perf_ns;
    uint64_t system_ns = clock->system_ns;
    uint64_t cpu_ns = clock->cpu_ns;
    read_tick_counts(clock, tick->thread->tid);
    user_ns = excess(clock->user_ns, user_ns);
    uint64_t missed_ns = excess(user_ns, perf_ns);
    system_ns = clock->system_ns - system_ns;
    scale_ticks(clock, excess(clock->cpu_ns, cpu_ns), &user_ns, &system_ns);
    if (missed_ns > clock_longest_gap_ns(clock))
        clock_record_marker(tick->recording, tick->thread, MARKER_UNSAMPLED_THREAD,
                            missed_ns + system_ns);
    else if (system_ns || user_ns)
        record_or_back_off(tick, system_ns + share_of_ticks(clock, user_ns),
                           system_ns ? SAMPLE_SYSTEM : 0);
}

/* A signal is lost when it is due while another clock's is being delivered. Periods that are
 * nearly equal, or multiples, would stay in that step for long; a slightly shorter one does not. */
static uint64_t period_out_of_step(uint64_t period_ns, uint64_t other_ns)
{
    uint64_t shorter_ns = min_u64(period_ns, other_ns);
    uint64_t longer_ns = max_u64(period_ns, other_ns);
    uint64_t drift_ns = min_u64(longer_ns % shorter_ns, shorter_ns - longer_ns % shorter_ns);
    if (drift_ns >= shorter_ns / 20)
        return period_ns;
    return period_ns - period_ns * shorter_ns / longer_ns / 10;
}

static void start_perf(const struct tick *tick)
{
    const struct thread_clock *other = clock_of(tick->thread, !tick->recording->slot);
    struct thread_clock *clock = tick->clock;
    clock->wants_perf = false;
    /* Signals are the main cost, so perf adds only what the ticks lack of the rate. */
    uint64_t period_ns = clock->period_ns * clock->tick_ns / (clock->tick_ns - clock->period_ns);
    clock->perf_period_ns =
        period_out_of_step(period_ns, other->perf_page ? other->perf_period_ns : clock->tick_ns);
    clock->period_ns = min_u64(clock->period_ns, clock->perf_period_ns);
    if (perf_event_start(tick->clock, other->has_had_perf ? other->perf_fd : -1))
        read_tick_counts(tick->clock, tick->thread->tid);
    else
        recording_count(tick->recording, COUNTER_PERF_DENIED, 1);
}

static void on_tick_alone(const struct tick *tick)
{
    struct thread_clock *clock = tick->clock;
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t elapsed_ns = excess(cpu_ns, clock->cpu_ns);
    uint64_t user_ns = clock->user_ns;
    if (cpu_ns < clock->rest_until_ns)
        return;
    clock->cpu_ns = cpu_ns;
    clock->user_ns = clock_ns(thread_clock_id(tick->thread->tid, THREAD_TICKS_USER));
    /* One long system call also makes a long gap, but without user time. */
    if (excess(clock->user_ns, user_ns) > clock_longest_gap_ns(clock)) {
        clock_record_marker(tick->recording, tick->thread, MARKER_UNSAMPLED_THREAD, elapsed_ns);
    } else {
        record(tick, elapsed_ns + clock->remainder_ns, 0);
        clock->remainder_ns = 0;
    }
    /* A sample that takes longer than a tick must still leave the thread half of its time. */
    clock->rest_until_ns = 2 * clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    if (clock->wants_perf)
        start_perf(tick);
}

void clock_release(struct thread_clock *clock)
{
    syscall(SYS_timer_delete, clock->timer);
    stop_perf(clock);
    clock->claim = CLAIM_CLOSED;
}

static void on_signal(const struct tick *tick, bool from_timer)
{
    struct thread_clock *clock = tick->clock;
    if (!claim_try(&clock->claim))
        return;
    if (!recording_enter(tick->recording)) {
        clock_release(clock);
        return;
    }
    if (from_timer && clock->ticks++ % TICKS_PER_NAME_CHECK == 0)
        thread_send_name(tick->recording, tick->thread);
    if (!from_timer)
        on_perf_signal(tick);
    else if (clock->perf_page)
        on_tick_beside_perf(tick);
    else
        on_tick_alone(tick);
    recording_leave(tick->recording);
    clock->claim = CLAIM_OPEN;
}

/* The slot of the recording whose clock sent the signal, or -1. */
static int sender_of(const siginfo_t *info)
{
    for (int slot = 0; slot < RECORDING_SLOTS; slot++) {
        const struct thread_clock *clock = thread_self ? clock_of(thread_self, slot) : NULL;
        if (info->si_code == SI_TIMER && info->si_value.sival_int == CLOCK_TIMER_TAG + slot)
            return slot;
        if (info->si_code == POLL_IN && clock && clock->has_had_perf &&
            clock->perf_fd == info->si_fd)
            return slot;
    }
    return -1;
}

bool clock_sent_signal(const siginfo_t *info)
{
    return sender_of(info) >= 0;
}

void clock_handle_signal(const siginfo_t *info, ucontext_t *context)
{
    int slot = sender_of(info);
    struct thread *thread = thread_find_self();
    if (thread && clock_of(thread, slot)->claim == CLAIM_OPEN) {
        on_signal(&(struct tick){&agent.recordings[slot], thread, clock_of(thread, slot), context},
                  info->si_code == SI_TIMER);
    }
}
