#include "statprof/cpu/handler/perf_event.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/process/handler/dispatch.h"
#include "statprof/cpu/handler/clock.h"

/* Not close, which is a cancellation point. */
static void close_now(int fd)
{
    syscall(SYS_close, fd);
}

static int open_event(uint64_t period_ns, int fd_to_avoid)
{
    /* A signal raised in the kernel would end a system call with EINTR. */
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 || fd != fd_to_avoid)
        return fd;
    int other = fcntl(fd, F_DUPFD_CLOEXEC, fd + 1);
    close_now(fd);
    return other;
}

/* The mapped page keeps the event alive, so it takes none of the host's descriptors. */
bool perf_event_start(struct thread_clock *clock, int fd_to_avoid)
{
    int fd = open_event(clock->perf_period_ns, fd_to_avoid);
    if (fd < 0)
        return false;
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    void *page = mmap(NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);
    bool ok = page != MAP_FAILED && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
              fcntl(fd, F_SETSIG, CLOCK_SIGNAL) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0 &&
              ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
    close_now(fd);
    if (ok) {
        clock->perf_page = page;
        clock->perf_fd = fd;
        clock->has_had_perf = true;
    } else if (page != MAP_FAILED) {
        munmap(page, PAGE_BYTES);
    }
    return ok;
}
