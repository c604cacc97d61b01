#include "recorder/clocks/perf_event.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/clock_mailbox.h"
#include "recorder/file/descriptors.h"

static int open_event(pid_t tid, uint64_t period_ns)
{
    /* A signal raised in the kernel would end a system call with EINTR. */
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1,
                                         .remove_on_exec = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool child_survives_call(void)
{
    pid_t child = _Fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
        _exit(0);
    }
    int status;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

/* The recorder inherits its caller's seccomp filter, which may kill for this call. */
static bool call_is_safe(void)
{
    static bool is_known, is_safe;
    if (!is_known)
        is_safe = prctl(PR_GET_SECCOMP) == 0 || child_survives_call();
    is_known = true;
    return is_safe;
}

static int with_parity(int fd, unsigned parity)
{
    while (fd >= 0 && (unsigned)fd % 2 != parity) {
        int higher = fcntl(fd, F_DUPFD_CLOEXEC, fd + 1);
        close(fd);
        fd = higher;
    }
    return fd;
}

int perf_event_prepare(pid_t tid, uint64_t period_ns, unsigned parity)
{
    if (!call_is_safe()) {
        errno = EPERM;
        return -1;
    }
    int fd = descriptor_keep_if_plenty(with_parity(open_event(tid, period_ns), parity));
    struct f_owner_ex owner = {F_OWNER_TID, tid};
    if (fd < 0 || (fcntl(fd, F_SETOWN_EX, &owner) == 0 && fcntl(fd, F_SETSIG, CLOCK_SIGNAL) == 0 &&
                   fcntl(fd, F_SETFL, O_ASYNC) == 0))
        return fd;
    close(fd);
    return -1;
}

bool perf_event_enable(int fd)
{
    return ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}
