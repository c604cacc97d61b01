/* The clocks that sample one thread for one recording.
 *
 * A CPU timer always runs. It never interrupts a system call, but fires only on the kernel's tick
 * (often 250 Hz). For higher rates its first signal adds a perf event, which sees only user time
 * and makes up the rest of the rate. So a thread that hardly runs never costs a perf event, and
 * times stay right where perf events are denied. */
#ifndef STATPROF_CPU_CLOCK_H
#define STATPROF_CPU_CLOCK_H

#include <signal.h>

#include "runtime/agent.h"

/* Ignored by default and never queued, so one that is pending across exec or stop is harmless. */
#define CLOCK_SIGNAL SIGURG
/* The timers' signal value, plus the recording's slot. */
#define CLOCK_TIMER_TAG 0x72747000

enum clock_state {
    CLOCK_OFF,
    CLOCK_ON,
    CLOCK_BUSY, /* the thread's handler, or whoever stops the clock, has it */
};

struct thread_clock {
    _Atomic int state;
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

/* The kernel's encoding of another thread's clocks. */
enum thread_clock_kind {
    THREAD_TICKS_TOTAL,
    THREAD_TICKS_USER,
    THREAD_CPU,
};

static inline clockid_t thread_clock_id(pid_t tid, enum thread_clock_kind kind)
{
    return (clockid_t)(~(unsigned)tid << 3 | 4U | kind);
}

/* statprof/cpu/handler/tick.c: signal-safe. */
/* Returns false when the signal is not one of ours. */
bool clock_handle_signal(const siginfo_t *info, ucontext_t *context);
bool clock_sent_signal(const siginfo_t *info);
void clock_release(struct thread_clock *clock);
void clock_record_marker(struct recording *recording, struct thread *thread,
                         enum frame_marker marker, uint64_t weight_ns);
/* A longer gap between two ticks means that the thread was blocking our signal. */
uint64_t clock_longest_gap_ns(const struct thread_clock *clock);

/* statprof/cpu/handler/perf_event.c */
bool perf_event_start(struct thread_clock *clock, int fd_to_avoid);

/* statprof/cpu/clock.c */
/* Hands an ending thread's remainder to the next new one, so that short threads add up. */
void clock_pass_on_remainder(struct recording *recording, struct thread *thread);
/* Marker threads block every signal; this records the time on their CPU clocks instead. */
void clock_account_gc_markers(void);

#endif
