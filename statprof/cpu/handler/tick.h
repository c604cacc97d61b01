/* Turns a clock's signal into a weighted sample. Runs with every signal blocked. */
#ifndef STATPROF_CPU_HANDLER_TICK_H
#define STATPROF_CPU_HANDLER_TICK_H

#include <signal.h>

#include "statprof/cpu/handler/clock.h"

bool clock_sent_signal(const siginfo_t *info);
void clock_handle_signal(const siginfo_t *info, ucontext_t *context);

/* Stops a clock that the caller has taken. */
void clock_release(struct recording *recording, struct thread_clock *clock);
void clock_record_marker(struct recording *recording, struct thread *thread,
                         enum frame_marker marker, uint64_t weight_ns);

#endif
