/* The clock signal is shared with the host: ours are sampled, and the rest go to its handler. */
#ifndef RUNTIME_PROCESS_SIGNALS_H
#define RUNTIME_PROCESS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/* What the host believes is installed. */
extern struct sigaction host_action;

/* Whether threads without an alternate signal stack get ours. */
extern _Atomic bool signal_stack_is_offered;

void on_clock_signal(int number, siginfo_t *info, void *context);

static inline bool host_has_handler(void)
{
    return host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN;
}

#endif
