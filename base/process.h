/* Facts about processes. Safe in a signal handler. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"

/* Of the calling one, as its parent's wait4 would report it: with that of the children which it has
 * waited for. */
static inline uint64_t process_cpu_with_children_ns(void)
{
    struct rusage children = {0};
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + timeval_ns(children.ru_utime) +
           timeval_ns(children.ru_stime);
}

static inline bool process_has_ended(pid_t pid)
{
    struct pollfd process = {.fd = (int)syscall(SYS_pidfd_open, pid, 0), .events = POLLIN};
    /* This takes a process that nobody has reaped for alive, so it is the last resort. */
    if (process.fd < 0)
        return kill(pid, 0) != 0 && errno == ESRCH;
    bool is_zombie = poll(&process, 1, 0) == 1;
    close(process.fd);
    return is_zombie;
}

#endif
