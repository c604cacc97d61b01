/* Turns a clock's signal into a weighted sample. Runs with every signal blocked. */
#ifndef STATPROF_CPU_HANDLER_TICK_H
#define STATPROF_CPU_HANDLER_TICK_H

#include <signal.h>

#include "statprof/cpu/handler/clock.h"

bool clock_sent_signal(const siginfo_t *info);
void clock_handle_signal(const siginfo_t *info, ucontext_t *context);

void clock_release(struct thread_clock *clock);
void clock_record_marker(struct recording *recording, struct thread *thread,
                         enum frame_marker marker, uint64_t weight_ns);
/* A longer gap between two ticks means that the thread was blocking our signal. */
uint64_t clock_longest_gap_ns(const struct thread_clock *clock);

#endif
