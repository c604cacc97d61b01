/* One thread under ptrace. After each call here, the thread would carry on unharmed if the tracer
 * died. */
#ifndef TOOLS_ATTACH_TRACEE_H
#define TOOLS_ATTACH_TRACEE_H

#include <signal.h>

#include "arch/injection.h"
#include "tools/attach/layout.h"

/* The first members of a struct step. */
#define CALL(address, ...) .function = (address), .arguments = {__VA_ARGS__}

struct tracee {
    pid_t tid;
    traced_registers registers;
    int signal; /* that it was about to take, and gets when it is released */
    bool is_stopped;
};

/* Asks the thread to stop. False with errno set: ESRCH when it has ended. */
bool tracee_interrupt(struct tracee *tracee, pid_t tid);
/* False when it has ended, or is in a sleep that cannot be interrupted. In that case only the end
 * of the tracer lets go of it. SIGCHLD must be blocked. */
bool tracee_await_stop(struct tracee *tracee);
/* In a recorded process, a sleeping thread's clock has run on our work. Its signal would end that
 * sleep with EINTR. */
void tracee_drop_samples(struct tracee *tracee);
void tracee_release(struct tracee *tracee);
/* For one that was released, before its clock starts: a tick that hit it on its way back to sleep
 * would end that sleep. It gives up a while after `released_ns`, since the thread may have woken.
 */
void tracee_await_sleep(const struct tracee *tracee, uint64_t released_ns);

/* Whether it was asleep in a system call, and will go back to that. */
bool tracee_is_waiting(const struct tracee *tracee);

/* Has the thread make one call, with signals blocked and errno kept. The function may not touch
 * vector registers, and the layout's code must be in place. False when it was not called, as when a
 * signal came first. */
bool tracee_call(struct tracee *tracee, const struct layout *layout, const struct step *call,
                 uint64_t *result);
/* Where the thread's own signal mask is kept during such a call. */
uint64_t tracee_mask_address(const struct tracee *tracee);
/* Has the thread set or read its alternate signal stack. That needs far less of its own. */
bool tracee_use_signal_stack(struct tracee *tracee, const struct layout *layout, stack_t *stack,
                             bool sets);

#endif
