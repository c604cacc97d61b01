/* The signal handler itself. */
#include <errno.h>

#include "runtime/process/signals.h"
#include "statprof/cpu/clock.h"

struct sigaction host_action;
_Atomic bool signal_stack_is_offered;

/* Every signal stays blocked: we may be on the alternate stack, where the collector must not
 * suspend the thread. */
static void call_host(int number, siginfo_t *info, void *context)
{
    struct sigaction action = host_action;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        host_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

void on_clock_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    bool was_ours = clock_handle_signal(info, context);
    errno = saved;
    if (!was_ours)
        call_host(number, info, context);
}
