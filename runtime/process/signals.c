#include "runtime/process/signals.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "runtime/handler/thread.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/carried.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/process/handler/signal_stack.h"
#include "runtime/process/handover.h"
#include "runtime/process/tasks.h"

static const uint64_t delivery_patience_ns = 200 * NS_PER_MS;

static struct handover handover;
static _Atomic bool is_installed;
static bool must_stay;

/* A vfork child shares our memory but has handlers of its own. */
static bool is_shared(int number)
{
    return number == CLOCK_SIGNAL && is_installed && !agent_is_retired() && getpid() == agent.pid;
}

static bool wants_alternate_stack(const struct sigaction *action)
{
    return (action->sa_flags & SA_ONSTACK) && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN && action->sa_sigaction != on_clock_signal;
}

static bool host_uses_alternate_stacks(void)
{
    struct sigaction action;
    stack_t stack;
    int saved = errno;
    bool found = sigaltstack(NULL, &stack) == 0 && signal_stack_is_hosts(&stack);
    for (int number = 1; number < NSIG && !found; number++)
        found = sigaction(number, NULL, &action) == 0 && wants_alternate_stack(&action);
    errno = saved;
    return found;
}

static void remove_own_signal_stack(void)
{
    if (thread_self)
        signal_stack_remove(thread_self);
}

static void leave_stacks_to_host(void)
{
    if (!is_shared(CLOCK_SIGNAL))
        return;
    dispatch_leave_stacks_to_host();
    remove_own_signal_stack();
}

static int hooked_sigaltstack(const stack_t *stack, stack_t *previous)
{
    handover_hold_off(&handover);
    leave_stacks_to_host();
    int status = sigaltstack(stack, previous);
    handover_allow(&handover);
    return status;
}

static int swap_host_action(const struct sigaction *action, struct sigaction *previous)
{
    struct sigaction old = host_action;
    if (action) {
        /* The handler may run on another thread at once, and must see what was prepared for it. */
        atomic_thread_fence(memory_order_release);
        host_action = *action;
        dispatch_install();
    }
    if (previous)
        *previous = old;
    return 0;
}

static int hooked_sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    handover_hold_off(&handover);
    if (action && wants_alternate_stack(action))
        leave_stacks_to_host();
    int status = is_shared(number) ? swap_host_action(action, previous)
                                   : sigaction(number, action, previous);
    handover_allow(&handover);
    return status;
}

/* `flags` are those that libc's `set` implies. */
static sighandler_t set_handler(__typeof__(signal) *set, unsigned flags, int number,
                                sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, previous;
    handover_hold_off(&handover);
    if (is_shared(number))
        swap_host_action(&action, &previous);
    else
        previous.sa_handler = set(number, handler);
    handover_allow(&handover);
    return previous.sa_handler;
}

static sighandler_t hooked_signal(int number, sighandler_t handler)
{
    return set_handler(signal, SA_RESTART, number, handler);
}

static sighandler_t hooked_sysv_signal(int number, sighandler_t handler)
{
    return set_handler(sysv_signal, SA_RESETHAND | SA_NODEFER, number, handler);
}

/* One of ours may be pending in a thread that blocks it, and would end the wait with EINTR. */
static const sigset_t *keeping_ours_blocked(const sigset_t *mask, sigset_t *copy)
{
    if (!mask || !is_installed || host_has_handler())
        return mask;
    *copy = *mask;
    sigaddset(copy, CLOCK_SIGNAL);
    return copy;
}

static int hooked_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                        const sigset_t *mask)
{
    sigset_t copy;
    return ppoll(fds, count, timeout, keeping_ours_blocked(mask, &copy));
}

/* What _FORTIFY_SOURCE makes of ppoll. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-redundant-declaration): glibc's name
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                const sigset_t *mask, size_t fds_size);

static int hooked_ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                            const sigset_t *mask, size_t fds_size)
{
    sigset_t copy;
    return __ppoll_chk(fds, count, timeout, keeping_ours_blocked(mask, &copy), fds_size);
}

static int hooked_pselect(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                          const struct timespec *timeout, const sigset_t *mask)
{
    sigset_t copy;
    return pselect(count, reads, writes, errors, timeout, keeping_ours_blocked(mask, &copy));
}

static int hooked_epoll_pwait(int fd, struct epoll_event *events, int count, int timeout,
                              const sigset_t *mask)
{
    sigset_t copy;
    return epoll_pwait(fd, events, count, timeout, keeping_ours_blocked(mask, &copy));
}

static int hooked_epoll_pwait2(int fd, struct epoll_event *events, int count,
                               const struct timespec *timeout, const sigset_t *mask)
{
    sigset_t copy;
    return epoll_pwait2(fd, events, count, timeout, keeping_ours_blocked(mask, &copy));
}

static int hooked_sigsuspend(const sigset_t *mask)
{
    sigset_t copy;
    return sigsuspend(keeping_ours_blocked(mask, &copy));
}

/* Ours come only from running, so they are there at once and the timeout need not be shortened. */
static int hooked_sigtimedwait(const sigset_t *signals, siginfo_t *info,
                               const struct timespec *timeout)
{
    siginfo_t own;
    info = info ? info : &own;
    int number;
    do
        number = sigtimedwait(signals, info, timeout);
    while (number == CLOCK_SIGNAL && signal_owner.is_ours(info));
    return number;
}

static int hooked_sigwaitinfo(const sigset_t *signals, siginfo_t *info)
{
    return hooked_sigtimedwait(signals, info, NULL);
}

static int hooked_sigwait(const sigset_t *signals, int *number)
{
    int saved = errno;
    int got = (int)TEMP_FAILURE_RETRY(hooked_sigwaitinfo(signals, NULL));
    int status = got < 0 ? errno : 0;
    if (got >= 0)
        *number = got;
    errno = saved;
    return status;
}

/* Reads cannot be filtered. A host that asks for every signal does not mean this one. */
static int hooked_signalfd(int fd, const sigset_t *signals, int flags)
{
    sigset_t copy = *signals;
    if (is_installed && sigismember(signals, SIGSEGV))
        sigdelset(&copy, CLOCK_SIGNAL);
    return signalfd(fd, &copy, flags);
}

void signal_claim(struct signal_owner owner)
{
    static const struct hook hooks[] = {
        HOOK(sigaction, hooked_sigaction),
        HOOK(sigaltstack, hooked_sigaltstack),
        HOOK(signal, hooked_signal),
        HOOK_LIKE("bsd_signal", signal, hooked_signal),
        HOOK(sysv_signal, hooked_sysv_signal),
        HOOK(__sysv_signal, hooked_sysv_signal),
        HOOK(ppoll, hooked_ppoll),
        HOOK(__ppoll_chk, hooked_ppoll_chk),
        HOOK(pselect, hooked_pselect),
        HOOK(epoll_pwait, hooked_epoll_pwait),
        HOOK(epoll_pwait2, hooked_epoll_pwait2),
        HOOK(sigsuspend, hooked_sigsuspend),
        HOOK(sigtimedwait, hooked_sigtimedwait),
        HOOK(sigwaitinfo, hooked_sigwaitinfo),
        HOOK(sigwait, hooked_sigwait),
        HOOK(signalfd, hooked_signalfd),
    };
    ASSERT_AGENT_LOCKED();
    got_add_hooks(hooks, COUNT_OF(hooks));
    if (is_installed)
        return;
    signal_owner = owner; /* before the hooks, which call it */
    if (agent.is_attached)
        handover_prepare();
    handover_begin(&handover);
    sigaction(CLOCK_SIGNAL, NULL, &host_action);
    signal_stack_is_offered = !host_uses_alternate_stacks();
    dispatch_install();
    is_installed = true;
    handover_end(&handover);
}

void signal_keep(bool is_needed)
{
    must_stay = is_needed;
}

/* A module may have set a handler before its slots were patched. */
static void take_back_handler(void)
{
    struct sigaction current;
    if (!is_installed || sigaction(CLOCK_SIGNAL, NULL, &current) != 0 ||
        current.sa_sigaction == on_clock_signal)
        return;
    host_action = current;
    dispatch_install();
}

static void modules_changed(void)
{
    take_back_handler();
    if (signal_stack_is_offered && host_uses_alternate_stacks())
        leave_stacks_to_host();
}

static bool is_pending_anywhere(void)
{
    static const char field[] = "\nSigPnd:";
    char status[4096];
    EACH_THREAD(thread) {
        const char *mask = task_read_file(thread->tid, "status", status, sizeof status)
                               ? strstr(status, field)
                               : NULL;
        if (mask && strtoull(mask + strlen(field), NULL, 16) >> (CLOCK_SIGNAL - 1) & 1)
            return true;
    }
    return false;
}

/* Discarding would also take a signal of the host's own that comes just then. A visitor leaves at a
 * moment that the host did not choose, and has the descriptors to see whether there is any need. */
static bool must_discard(void)
{
    if (!carried_order || !host_has_handler())
        return true;
    bool is_pending;
    WAIT_WHILE((is_pending = is_pending_anywhere()), delivery_patience_ns)
        continue;
    return is_pending;
}

static void detach(void)
{
    remove_own_signal_stack();
    take_back_handler();
    if (!is_installed || must_stay)
        return;
    handover_begin(&handover);
    signal_stack_is_offered = false;
    /* Ignoring a signal discards it where it is pending, so no late one reaches the host. */
    if (must_discard())
        sigaction(CLOCK_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(CLOCK_SIGNAL, &host_action, NULL);
    is_installed = false;
    handover_end(&handover);
}

const struct probe signal_probe = {.modules_changed = modules_changed, .detach = detach};
