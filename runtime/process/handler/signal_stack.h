/* The alternate stack on which the clock signal is handled, so that a thread or fiber with little
 * stack left does not overflow. Each call is made on the thread itself. */
#ifndef RUNTIME_PROCESS_HANDLER_SIGNAL_STACK_H
#define RUNTIME_PROCESS_HANDLER_SIGNAL_STACK_H

#include "runtime/handler/thread.h"

/* Whether threads without an alternate signal stack get ours. */
extern _Atomic bool signal_stack_is_offered;

/* Both leave alone one that the host set. */
void signal_stack_install(struct thread *thread);
void signal_stack_remove(struct thread *thread);
/* In the handler: makes the thread follow `signal_stack_is_offered`. */
void signal_stack_update(struct thread *thread, ucontext_t *context);

#endif
