/* The handler of the clock signal, which is shared with the host: ours are sampled, and the rest
 * go to its handler. */
#ifndef RUNTIME_PROCESS_HANDLER_DISPATCH_H
#define RUNTIME_PROCESS_HANDLER_DISPATCH_H

#include <signal.h>
#include <stdbool.h>

#include "protocol/clock_mailbox.h"

/* Whoever makes the kernel send that signal. `handle` runs with every signal blocked, on a
 * thread that has its state. */
struct signal_owner {
    bool (*is_ours)(const siginfo_t *info);
    void (*handle)(const siginfo_t *info, ucontext_t *context);
};

extern struct signal_owner signal_owner;

/* What the host believes is installed. */
extern struct sigaction host_action;

void on_clock_signal(int number, siginfo_t *info, void *context);
/* Installs that handler, with flags that suit `host_action` and the signal stack. */
void dispatch_install(void);
/* Stops offering our signal stack. Threads give it up at their next sample. */
void dispatch_leave_stacks_to_host(void);

static inline bool host_has_handler(void)
{
    return host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN;
}

#endif
