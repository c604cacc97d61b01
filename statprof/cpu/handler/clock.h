/* The clocks that sample one thread for one recording. docs/how-it-works.md explains the weights.
 *
 * A CPU timer always runs. It never interrupts a system call, but fires only on the kernel's tick
 * (often 250 Hz). For higher rates a thread that keeps running asks for a perf event, which sees
 * only user time and makes up the rest of the rate. So times stay right where none is granted. */
#ifndef STATPROF_CPU_HANDLER_CLOCK_H
#define STATPROF_CPU_HANDLER_CLOCK_H

#include "protocol/clock_mailbox.h"
#include "runtime/handler/thread.h"

/* A thread's exact time, and the kernel's counts of it by whole ticks. */
struct clock_readings {
    uint64_t cpu_ns, user_ns, system_ns;
};

struct perf_clock {
    _Atomic uint64_t *wish; /* its place in the mailbox, or NULL */
    uint64_t period_ns;
    bool is_live;                  /* its signals are coming */
    uint64_t silent_ns;            /* of user time since the last one */
    uint64_t covered_ns, given_ns; /* since the last tick: its periods, and its samples' weights */
    uint32_t stride, skipped;      /* one signal in `stride` is sampled */
    uint32_t slow_samples;         /* in a row */
};

struct thread_clock {
    _Atomic int claim; /* taken by the thread's handler, or by whoever stops the clock */
    int timer;
    uint32_t recording_serial;
    uint32_t ticks;
    /* It may be one of many short threads, so its first sample is drawn by lot. */
    bool is_drawn;
    bool has_wished;    /* for a perf event, at this period */
    uint64_t period_ns; /* what one sample of user time stands for */
    uint64_t tick_ns;   /* the timer's real period */
    uint64_t start_cpu_ns;
    struct clock_readings last; /* at the last tick */
    int64_t balance_ns;         /* run up to then, less what its samples stand for */
    uint64_t remainder_ns;      /* from before a pause; the next tick takes it */
    uint64_t rest_until_ns;     /* on the thread's clock */
    _Atomic uint64_t ready_ns;  /* from the wall monitor: spent waiting for a processor */
    struct perf_clock perf;
};

/* What the threads of a process share in one recording. */
struct process_clock {
    _Atomic uint64_t cpu_ns; /* up to each thread's last tick, or its stop */
    _Atomic int64_t pool_ns; /* the balances of threads that have ended */
    uint64_t kernel_tick_ns;
};

extern struct thread_slot clock_slot;
extern struct process_clock process_clocks[RECORDING_SLOTS];

static inline struct thread_clock *clock_of(const struct thread *thread, int recording_slot)
{
    return (struct thread_clock *)thread_slot_of(thread, &clock_slot) + recording_slot;
}

/* A longer gap between two ticks means that the thread was blocking our signal. */
static inline uint64_t clock_longest_gap_ns(const struct thread_clock *clock)
{
    return 2 * clock->tick_ns + 10 * NS_PER_MS;
}

/* As much of a balance as chance explains. */
static inline int64_t clock_within_chance_ns(const struct thread_clock *clock, int64_t balance_ns)
{
    int64_t most_ns = (int64_t)clock_longest_gap_ns(clock);
    return balance_ns > most_ns ? most_ns : balance_ns < -most_ns ? -most_ns : balance_ns;
}

/* Everything below is signal-safe. */

/* The period that the recording wants by now. */
uint64_t clock_wanted_period_ns(const struct recording *recording);
/* Makes the timer follow that period. It first fires at the tick after `delay_ns` of running. */
void clock_schedule(struct thread_clock *clock, const struct recording *recording,
                    uint64_t delay_ns);
/* `system_ns` is left at 0 unless it is wanted. */
struct clock_readings clock_read(pid_t tid, bool wants_system);

#endif
