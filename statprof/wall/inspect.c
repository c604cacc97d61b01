#include "statprof/wall/inspect.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "include/rtprof/plugin.h"
#include "runtime/handler/send.h"

enum {
    LARGEST_COPY = 256 << 20,
    COPY_WITHOUT_TOP = 128 << 10, /* of a fiber, or a thread that has never run our code */
};

enum activity inspect_activity(pid_t tid, struct registers *registers)
{
    static uint64_t warned_ns;
    enum activity activity = task_activity(tid, registers);
    if (activity == ACTIVITY_UNKNOWN && errno != ESRCH && tgkill(agent.pid, tid, 0) == 0 &&
        monotonic_ns() - warned_ns > NS_PER_SECOND) {
        warned_ns = monotonic_ns();
        agent_warn("Blocked threads have no stacks, since /proc/self/task/*/syscall cannot be "
                   "read; a program that changes its user must set PR_SET_DUMPABLE again.");
    }
    return activity;
}

size_t inspect_memory(void *to, uintptr_t from, size_t size)
{
    /* By the monitor's own id, because the first thread may have ended. */
    ssize_t copied = process_vm_readv(gettid(), &(struct iovec){to, size}, 1,
                                      &(struct iovec){(void *)from, size}, 1, 0);
    if (copied >= 0 || errno == EFAULT)
        return copied > 0 ? (size_t)copied : 0;
    /* Some sandboxes refuse that call. */
    int fd = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    copied = pread(fd, to, size, (off_t)from);
    close(fd);
    return copied > 0 ? (size_t)copied : 0;
}

bool rtprof_copy_memory(void *to, const void *from, size_t size)
{
    return inspect_memory(to, (uintptr_t)from, size) == size;
}

/* It grows with the deepest stack. */
static char *buffer_for(size_t size)
{
    static char *buffer;
    static size_t capacity;
    if (size <= capacity)
        return buffer;
    char *larger = agent_map(2 * size);
    if (!larger)
        return NULL;
    if (buffer)
        munmap(buffer, capacity);
    capacity = 2 * size;
    return buffer = larger;
}

bool inspect_stack(const struct thread *thread, uintptr_t sp, struct stack_bounds *copy)
{
    uintptr_t top = thread->bounds.top;
    size_t size = sp < top && top - sp <= LARGEST_COPY ? top - sp : COPY_WITHOUT_TOP;
    char *buffer = buffer_for(size);
    if (!buffer || sp % sizeof sp != 0)
        return false;
    size = inspect_memory(buffer, sp, size) / sizeof sp * sizeof sp;
    *copy = (struct stack_bounds){
        .top = sp + size, .verified = sp, .floor = sp, .shift = (uintptr_t)buffer - sp};
    return size > 0;
}
