/* The stack on which the clock signal is handled, so that a thread or fiber with little stack left
 * does not overflow.
 *
 * It is each thread's alternate stack, until the host shows any use for those. One that the host
 * chose may be too small, shared or long gone, which nobody notices while no signal lands there.
 * So from then on the kernel puts its frame on the ordinary stack, as for any other signal, and
 * the handler moves here by itself. Each call is made on the thread itself. */
#ifndef RUNTIME_PROCESS_HANDLER_SIGNAL_STACK_H
#define RUNTIME_PROCESS_HANDLER_SIGNAL_STACK_H

#include "runtime/handler/thread.h"

extern _Atomic bool signal_stack_is_offered;

/* Both leave alone one that the host set. */
void signal_stack_install(struct thread *thread);
void signal_stack_remove(struct thread *thread);
/* Whether an alternate stack, as the kernel describes it, is one that the host set. */
bool signal_stack_is_hosts(const stack_t *stack);

/* These two are for the handler. The first makes the thread follow `signal_stack_is_offered`. */
void signal_stack_update(struct thread *thread, ucontext_t *context);
void signal_stack_call(struct thread *thread, void (*function)(void *), void *argument);

#endif
