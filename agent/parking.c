#include "agent/parking.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/single_threaded.h>

#include "arch/arch.h"
#include "runtime/handler/wait.h"
#include "runtime/process/tasks.h"

enum {
    /* The one that libc cancels threads with, and so lets none of them block. */
    PARKING_SIGNAL = __SIGRTMIN,
    MAX_PASSES = 4,
};

/* A thread whose sleep was cut short would see EINTR, and holds none of libc's locks. */
static const uint64_t delay_ns = 50 * NS_PER_MS;
static const uint64_t sleepers_delay_ns = 2 * NS_PER_SECOND;

struct kernel_action {
    void (*handler)(int number, siginfo_t *info, void *context);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static _Atomic int is_parking;
static size_t threads_met;

static void park(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    int saved = errno;
    while (is_parking)
        syscall(SYS_futex, &is_parking, FUTEX_WAIT_PRIVATE, 1, NULL);
    pause_briefly(context_call_result(context) == -EINTR ? sleepers_delay_ns : delay_ns);
    errno = saved;
}

/* libc refuses a handler for its own signal, so the way back from a handler, which only libc has,
 * is copied from a signal that is past its use. */
static bool install_handler(void)
{
    struct kernel_action action;
    if (sigaction(SIGURG, &(struct sigaction){.sa_handler = SIG_IGN}, NULL) != 0 ||
        syscall(SYS_rt_sigaction, SIGURG, NULL, &action, sizeof action.mask) != 0)
        return false;
    action.handler = park;
    action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    action.mask = UINT64_MAX;
    return syscall(SYS_rt_sigaction, PARKING_SIGNAL, &action, NULL, sizeof action.mask) == 0;
}

static void park_thread(pid_t tid, const char name[TASK_NAME_SIZE])
{
    (void)name;
    threads_met++;
    if (tid != gettid())
        tgkill(getpid(), tid, PARKING_SIGNAL);
}

void parking_begin(void)
{
    is_parking = true;
    if (__libc_single_threaded || !install_handler())
        return;
    /* A thread may start another before its own turn comes. */
    for (size_t pass = 0, met_before = SIZE_MAX; pass < MAX_PASSES && threads_met != met_before;
         pass++) {
        met_before = threads_met;
        threads_met = 0;
        tasks_visit(park_thread, true);
    }
}

void parking_end(void)
{
    is_parking = false;
    syscall(SYS_futex, &is_parking, FUTEX_WAKE_PRIVATE, INT_MAX);
}
