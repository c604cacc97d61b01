#include "runtime/process/handler/dispatch.h"

#include <errno.h>

struct signal_owner signal_owner;
struct sigaction host_action;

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
    if (!signal_owner.is_ours(info)) {
        call_host(number, info, context);
        return;
    }
    int saved = errno;
    signal_owner.handle(info, context);
    errno = saved;
}
