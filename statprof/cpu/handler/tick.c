#include "statprof/cpu/handler/tick.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/sample.h"
#include "runtime/handler/wait.h"
#include "statprof/cpu/handler/perf_wishes.h"

enum {
    TICKS_PER_NAME_CHECK = 16,
    SLOW_SAMPLES_TOLERATED = 16,
    SILENT_PERIODS = 16,
    POOL_SHARES = 8,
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

/* Keeps sampling below half of the thread's time, or an eighth at a rate that nobody asked for. A
 * few slow samples are just a cold cache. */
static void back_off_if_slow(const struct tick *tick, uint64_t spent_ns)
{
    struct perf_clock *perf = &tick->clock->perf;
    uint64_t parts = tick->recording->settings.slows_down ? 8 : 2;
    perf->slow_samples =
        spent_ns > perf->stride * perf->period_ns / parts ? perf->slow_samples + 1 : 0;
    if (perf->slow_samples < SLOW_SAMPLES_TOLERATED)
        return;
    perf->stride = (uint32_t)(2 * parts * spent_ns / perf->period_ns);
    perf->slow_samples = 0;
    recording_count(tick->recording, COUNTER_BACK_OFFS, 1);
}

static uint64_t perf_weight_ns(const struct thread_clock *clock)
{
    return min_u64(clock->period_ns, clock->perf.period_ns);
}

/* Signals that fall due during a slow sample merge into one. */
static uint64_t periods_since(const struct perf_clock *perf, uint64_t start_ns)
{
    return excess((clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / perf->period_ns, 1);
}

static void on_perf_signal(const struct tick *tick)
{
    struct perf_clock *perf = &tick->clock->perf;
    if (!perf->wish)
        return;
    perf->covered_ns += perf->period_ns;
    perf->silent_ns = 0;
    /* The last tick has stood for this first period already. */
    if (!perf->is_live) {
        perf->is_live = true;
        return;
    }
    if (++perf->skipped < perf->stride)
        return;
    uint64_t weight_ns = perf->skipped * perf_weight_ns(tick->clock);
    uint64_t start_ns = monotonic_ns();
    uint64_t start_cpu_ns = perf->stride > 1 ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    perf->given_ns += weight_ns;
    record(tick, weight_ns, 0);
    perf->skipped = start_cpu_ns ? (uint32_t)periods_since(perf, start_cpu_ns) : 0;
    perf->covered_ns += perf->skipped * perf->period_ns;
    back_off_if_slow(tick, monotonic_ns() - start_ns);
}

/* What has run since the last tick. */
struct stretch {
    uint64_t ran_ns;
    uint64_t user_ns, system_ns;
    uint64_t missed_ns; /* user time in which no signal of ours arrived */
};

/* Ticks tell user time from system time, but on a shared processor it is chance how many fall on a
 * thread. A small difference is left, since a weight of one period takes no room in the file. */
static void scale_ticks(const struct thread_clock *clock, struct stretch *stretch)
{
    uint64_t ticked_ns = stretch->user_ns + stretch->system_ns;
    uint64_t error_ns = max_u64(stretch->ran_ns, ticked_ns) - min_u64(stretch->ran_ns, ticked_ns);
    if (!ticked_ns || error_ns <= clock->tick_ns / 16)
        return;
    stretch->user_ns =
        (uint64_t)((double)stretch->ran_ns * (double)stretch->user_ns / (double)ticked_ns);
    stretch->system_ns = stretch->system_ns ? excess(stretch->ran_ns, stretch->user_ns) : 0;
}

static struct stretch stretch_until(const struct thread_clock *clock, struct clock_readings now)
{
    struct stretch stretch = {.ran_ns = excess(now.cpu_ns, clock->last.cpu_ns),
                              .user_ns = excess(now.user_ns, clock->last.user_ns),
                              .system_ns = excess(now.system_ns, clock->last.system_ns)};
    stretch.missed_ns = excess(stretch.user_ns, clock->perf.covered_ns);
    scale_ticks(clock, &stretch);
    return stretch;
}

/* The part of some user time that perf's samples do not stand for. */
static uint64_t share_of_ticks(const struct thread_clock *clock, uint64_t user_ns)
{
    uint64_t share_ns = user_ns - user_ns * perf_weight_ns(clock) / clock->perf.period_ns;
    /* But for rounding it is usually one period, which takes no room in the file. */
    bool is_one_period = share_ns + 4 - clock->period_ns <= 8;
    return is_one_period ? clock->period_ns : share_ns;
}

/* A first sample weighs one period, however long the thread has run, since only that is fair to
 * every part of a short thread. A part of the pool keeps the total of many such threads true. */
static uint64_t draw_first_weight(const struct tick *tick)
{
    _Atomic int64_t *pool_ns = &process_clocks[tick->recording->slot].pool_ns;
    int64_t period_ns = (int64_t)tick->clock->tick_ns;
    int64_t share_ns = *pool_ns / POOL_SHARES;
    share_ns = share_ns < -period_ns / 2 ? -period_ns / 2 : share_ns;
    *pool_ns -= share_ns;
    tick->clock->balance_ns += share_ns;
    return (uint64_t)(period_ns + share_ns);
}

/* Perf's signals merge while the thread blocks them, and the kernel may throttle them. So a tick
 * makes up for the part of the balance that is too large to be chance. */
static uint64_t weight_beside_perf(const struct thread_clock *clock, const struct stretch *stretch)
{
    int64_t weight_ns = (int64_t)(stretch->system_ns + share_of_ticks(clock, stretch->user_ns));
    uint64_t perfs_ns = clock->perf.given_ns + clock->perf.skipped * perf_weight_ns(clock);
    int64_t balance_ns = clock->balance_ns + (int64_t)(stretch->ran_ns - perfs_ns) - weight_ns;
    weight_ns += balance_ns - clock_within_chance_ns(clock, balance_ns);
    return weight_ns > 0 ? (uint64_t)weight_ns : 0;
}

static uint64_t weight_of_tick(const struct tick *tick, const struct stretch *stretch)
{
    const struct thread_clock *clock = tick->clock;
    if (clock->perf.is_live)
        return weight_beside_perf(clock, stretch);
    /* On a shared processor the ticks may have missed the thread for longer than a period. */
    bool is_first = clock->is_drawn && !clock->ticks && stretch->ran_ns <= clock->tick_ns;
    return is_first ? draw_first_weight(tick) : stretch->ran_ns;
}

/* A tick that fell in the kernel is delivered on the way out, so this stack made the system
 * call. One long call also makes a long gap, but without user time. */
static void record_stretch(const struct tick *tick, const struct stretch *stretch)
{
    struct thread_clock *clock = tick->clock;
    uint64_t unsampled_ns = excess(stretch->ran_ns, clock->perf.given_ns);
    if (stretch->missed_ns > clock_longest_gap_ns(clock)) {
        clock_record_marker(tick->recording, tick->thread, MARKER_UNSAMPLED_THREAD, unsampled_ns);
        return;
    }
    uint64_t weight_ns = weight_of_tick(tick, stretch);
    clock->balance_ns += (int64_t)(stretch->ran_ns - clock->perf.given_ns - weight_ns);
    weight_ns += clock->remainder_ns;
    clock->remainder_ns = 0;
    if (weight_ns)
        record(tick, weight_ns, clock->perf.is_live && stretch->system_ns ? SAMPLE_SYSTEM : 0);
}

/* An event ends without notice. The ticks then stand for all the time again. */
static void check_perf_is_live(struct perf_clock *perf, const struct stretch *stretch)
{
    perf->silent_ns += perf->covered_ns ? 0 : stretch->user_ns;
    if (perf->silent_ns > SILENT_PERIODS * perf->period_ns)
        perf->is_live = false;
    perf->covered_ns = perf->given_ns = 0;
}

static void follow_rate(const struct tick *tick)
{
    struct thread_clock *clock = tick->clock;
    uint64_t period_ns = clock_wanted_period_ns(tick->recording);
    if (period_ns != clock->period_ns) {
        perf_wish_withdraw(tick->recording, clock);
        clock->has_wished = false;
        clock_schedule(clock, tick->recording, period_ns - min_u64(period_ns, clock->tick_ns));
    }
    /* An event is not worth its price to a thread that is about to end. */
    bool may_end_soon =
        clock->is_drawn && clock->last.cpu_ns - clock->start_cpu_ns < 2 * clock->tick_ns;
    if (clock->period_ns < clock->tick_ns && !clock->has_wished && !may_end_soon) {
        clock->has_wished = true;
        perf_wish_make(tick->recording, tick->thread);
        clock->last.system_ns = clock_read(tick->thread->tid, true).system_ns;
    }
}

static void on_tick(const struct tick *tick)
{
    struct thread_clock *clock = tick->clock;
    uint64_t start_ns = monotonic_ns();
    struct clock_readings now = clock_read(tick->thread->tid, clock->perf.wish != NULL);
    if (now.cpu_ns < clock->rest_until_ns)
        return;
    if (clock->ticks % TICKS_PER_NAME_CHECK == 0)
        thread_send_name(tick->recording, tick->thread);
    struct stretch stretch = stretch_until(clock, now);
    record_stretch(tick, &stretch);
    check_perf_is_live(&clock->perf, &stretch);
    process_clocks[tick->recording->slot].cpu_ns += stretch.ran_ns;
    clock->last = now;
    clock->ticks++;
    follow_rate(tick);
    /* A sample that takes longer than a tick must still leave the thread half of its time. */
    if (monotonic_ns() - start_ns > clock->tick_ns / 4)
        clock->rest_until_ns = 2 * clock_ns(CLOCK_THREAD_CPUTIME_ID) - now.cpu_ns;
}

void clock_release(struct recording *recording, struct thread_clock *clock)
{
    syscall(SYS_timer_delete, clock->timer);
    perf_wish_withdraw(recording, clock);
    clock->claim = CLAIM_CLOSED;
}

/* The slot of the recording whose clock sent the signal, or -1. */
static int sender_of(const siginfo_t *info)
{
    unsigned slot = (unsigned)info->si_value.sival_int - CLOCK_TIMER_TAG;
    return info->si_code == SI_TIMER && slot < RECORDING_SLOTS ? (int)slot
                                                               : perf_signal_sender(info);
}

bool clock_sent_signal(const siginfo_t *info)
{
    return sender_of(info) >= 0;
}

void clock_handle_signal(const siginfo_t *info, ucontext_t *context)
{
    int slot = sender_of(info);
    if (slot < 0 || !claim_try(&clock_of(thread_self, slot)->claim))
        return;
    struct tick tick = {&agent.recordings[slot], thread_self, clock_of(thread_self, slot), context};
    if (!recording_enter(tick.recording)) {
        clock_release(tick.recording, tick.clock);
        return;
    }
    if (info->si_code == SI_TIMER)
        on_tick(&tick);
    else
        on_perf_signal(&tick);
    recording_leave(tick.recording);
    tick.clock->claim = CLAIM_OPEN;
}
