#include "runtime/process/handler/signal_stack.h"

#include <signal.h>

_Atomic bool signal_stack_is_offered;

void signal_stack_remove(struct thread *thread)
{
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_sp == thread_memory(thread)->signal_stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

void signal_stack_install(struct thread *thread)
{
    stack_t current;
    if (!signal_stack_is_offered)
        return;
    if (sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE))
        sigaltstack(
            &(stack_t){.ss_sp = thread_memory(thread)->signal_stack, .ss_size = SIGNAL_STACK_BYTES},
            NULL);
}

bool signal_stack_is_hosts(const stack_t *stack)
{
    return !(stack->ss_flags & SS_DISABLE) && stack->ss_size &&
           !(thread_self && stack->ss_sp == thread_memory(thread_self)->signal_stack);
}

/* The kernel restores the alternate stack from the context, so this takes effect on return. */
void signal_stack_update(struct thread *thread, ucontext_t *context)
{
    char *ours = thread_memory(thread)->signal_stack;
    bool is_offered = signal_stack_is_offered;
    if (is_offered && !context->uc_stack.ss_size)
        context->uc_stack = (stack_t){.ss_sp = ours, .ss_size = SIGNAL_STACK_BYTES};
    else if (!is_offered && context->uc_stack.ss_sp == ours)
        context->uc_stack = (stack_t){.ss_flags = SS_DISABLE};
}

void signal_stack_call(struct thread *thread, void (*function)(void *), void *argument)
{
    char *ours = thread_memory(thread)->signal_stack;
    if (stack_pointer() - (uintptr_t)ours < SIGNAL_STACK_BYTES)
        function(argument);
    else
        call_on_stack(argument, function, ours + SIGNAL_STACK_BYTES);
}
