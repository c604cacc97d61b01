/* The clocks that sample one thread for one recording.
 *
 * A CPU timer always runs. It never interrupts a system call, but fires only on the kernel's tick
 * (often 250 Hz). For higher rates its first signal adds a perf event, which sees only user time
 * and makes up the rest of the rate. So a thread that hardly runs never costs a perf event, and
 * times stay right where perf events are denied. */
#ifndef STATPROF_CPU_HANDLER_CLOCK_H
#define STATPROF_CPU_HANDLER_CLOCK_H

#include "runtime/handler/thread.h"

/* The timers' signal value, plus the recording's slot. */
#define CLOCK_TIMER_TAG 0x72747000

struct thread_clock {
    _Atomic int claim; /* taken by the thread's handler, or by whoever stops the clock */
    int timer;
    bool wants_perf;
    bool has_had_perf;
    int perf_fd; /* long closed; signals still carry its number */
    void *perf_page;
    uint32_t recording_serial;
    uint64_t period_ns; /* what one sample of user time stands for */
    uint64_t perf_period_ns;
    uint64_t tick_ns;            /* the timer's real period */
    uint64_t cpu_ns;             /* the thread's clock, up to which time is accounted for */
    uint64_t user_ns, system_ns; /* the same by the kernel's tick counts, while perf runs */
    uint64_t perf_ns;            /* perf's periods since the last tick */
    uint64_t remainder_ns;       /* run but not yet sampled; it survives a pause */
    _Atomic uint64_t ready_ns;   /* from the wall monitor: spent waiting for a processor */
    uint64_t rest_until_ns;      /* on the thread's clock */
    uint32_t slow_samples;       /* in a row */
    uint32_t ticks;
};

extern struct thread_slot clock_slot;

static inline struct thread_clock *clock_of(const struct thread *thread, int recording_slot)
{
    return (struct thread_clock *)thread_slot_of(thread, &clock_slot) + recording_slot;
}

#endif
