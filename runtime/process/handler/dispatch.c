#include "runtime/process/handler/dispatch.h"

#include <errno.h>

#include "runtime/process/handler/signal_stack.h"

struct signal_owner signal_owner;
struct sigaction host_action;

struct arrival {
    const siginfo_t *info;
    ucontext_t *context;
};

void dispatch_install(void)
{
    struct sigaction action = {.sa_sigaction = on_clock_signal, .sa_flags = SA_SIGINFO};
    /* Our own signals never fall inside a system call, so the host's choice can stand. */
    if (!host_has_handler() || (host_action.sa_flags & SA_RESTART))
        action.sa_flags |= SA_RESTART;
    if (signal_stack_is_offered || (host_has_handler() && (host_action.sa_flags & SA_ONSTACK)))
        action.sa_flags |= SA_ONSTACK;
    sigfillset(&action.sa_mask);
    sigaction(CLOCK_SIGNAL, &action, NULL);
}

void dispatch_leave_stacks_to_host(void)
{
    if (atomic_exchange(&signal_stack_is_offered, false))
        dispatch_install();
}

static void handle_ours(void *argument)
{
    const struct arrival *arrival = argument;
    /* The host set this one past our hook. */
    if (signal_stack_is_hosts(&arrival->context->uc_stack))
        dispatch_leave_stacks_to_host();
    signal_stack_update(thread_self, arrival->context);
    signal_owner.handle(arrival->info, arrival->context);
}

/* Every signal stays blocked: we may be on the alternate stack, where the collector must not
 * suspend the thread. */
static void call_host(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = host_action;
    atomic_thread_fence(memory_order_acquire);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN || context->uc_link == context)
        return;
    /* A handler that was set past our hook found ours, and may call it in turn. The mark is in a
     * field that the kernel clears and never reads, so a longjmp leaves nothing behind. */
    context->uc_link = context;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        host_action.sa_handler = SIG_DFL;
    /* Whatever SA_SIGINFO says: if another thread is changing the action, the flags may be those of
     * another handler. One that takes only the number ignores the rest. */
    action.sa_sigaction(number, info, context);
}

void on_clock_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    bool is_ours = signal_owner.is_ours(info);
    if (is_ours && thread_find_self())
        signal_stack_call(thread_self, handle_ours, &(struct arrival){info, context});
    errno = saved;
    if (!is_ours)
        call_host(number, info, context);
}
