/* The agent's side of protocol/clock_mailbox.h. Everything here is signal-safe. */
#ifndef STATPROF_CPU_HANDLER_PERF_WISHES_H
#define STATPROF_CPU_HANDLER_PERF_WISHES_H

#include <signal.h>

#include "statprof/cpu/handler/clock.h"

/* Both need the clock taken, and the first the recording entered. */
void perf_wish_make(struct recording *recording, struct thread *thread);
void perf_wish_withdraw(struct recording *recording, struct thread_clock *clock);
/* Waits a moment for the recorder to act on every change so far. False when it has not. */
bool perf_wishes_await(struct recording *recording);

/* The slot of the recording whose perf event sent the signal, or -1. */
int perf_signal_sender(const siginfo_t *info);

#endif
