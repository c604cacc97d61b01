/* A thread has left once it has run for a while, or is seen blocked elsewhere. A signal handler may
 * block, as the collector's does, so the kernel's frames on such a thread's stack count too. The
 * stack of a running thread cannot be read, so one that may be in a handler must run for longer. */
#include "runtime/process/stragglers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "runtime/handler/thread.h"
#include "runtime/handler/wait.h"
#include "runtime/process/own_descriptors.h"
#include "runtime/process/tasks.h"

enum {
    SEARCHED_STACK_BYTES = 64 << 10
};

static const uint64_t long_enough_ns = NS_PER_MS, longest_handler_ns = 20 * NS_PER_MS;

static struct watch {
    bool (*is_inside)(uintptr_t pc);
    uint64_t deadline_ns;
    uintptr_t stack[SEARCHED_STACK_BYTES / sizeof(uintptr_t)];
    size_t count;
    struct suspect {
        pid_t tid;
        uint64_t cpu_ns;
    } suspects[MAX_TASKS];
} * watch;

/* 0 once it has ended. */
static uint64_t cpu_ns_of(pid_t tid)
{
    return clock_ns(thread_clock_id(tid, THREAD_CPU));
}

static void add_suspect(pid_t tid, const char name[TASK_NAME_SIZE])
{
    (void)name;
    if (tid != gettid())
        watch->suspects[watch->count++] = (struct suspect){tid, cpu_ns_of(tid)};
}

static bool may_return_inside(int memory_fd, uintptr_t sp)
{
    ssize_t size =
        pread(memory_fd, watch->stack, sizeof watch->stack, (off_t)(sp - sp % sizeof sp));
    for (ssize_t i = 0; i + WORDS_FROM_SAVED_PC <= size / (ssize_t)sizeof sp; i++)
        if (is_saved_pc(&watch->stack[i]) && watch->is_inside(watch->stack[i]))
            return true;
    return size <= 0;
}

static uint64_t signals_in(const char *status, const char *field)
{
    const char *line = strstr(status, field);
    return line ? strtoull(line + strlen(field), NULL, 16) : UINT64_MAX;
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_handler(pid_t tid)
{
    char status[4096] = "";
    task_read_file(tid, "status", status, sizeof status);
    return signals_in(status, "\nSigBlk:") & signals_in(status, "\nSigCgt:");
}

static bool has_left(struct suspect *suspect, int memory_fd)
{
    struct registers registers;
    enum activity activity = task_activity(suspect->tid, &registers);
    uint64_t cpu_ns = cpu_ns_of(suspect->tid), run_ns = excess(cpu_ns, suspect->cpu_ns);
    if (activity == ACTIVITY_BLOCKED) {
        suspect->cpu_ns = cpu_ns;
        return !watch->is_inside(registers.pc) && !may_return_inside(memory_fd, registers.sp);
    }
    if (activity == ACTIVITY_ENDED || (activity == ACTIVITY_UNKNOWN && !cpu_ns))
        return true;
    return run_ns >= long_enough_ns &&
           (run_ns >= longest_handler_ns || !may_be_in_handler(suspect->tid));
}

static void clear_suspects(void *unused)
{
    (void)unused;
    int memory_fd = open("/proc/thread-self/mem", O_RDONLY | O_CLOEXEC);
    while (watch->count) {
        if (has_left(&watch->suspects[watch->count - 1], memory_fd))
            watch->count--;
        else if (!pause_before(watch->deadline_ns))
            break;
    }
    close(memory_fd);
}

bool stragglers_await(bool (*is_inside)(uintptr_t pc), uint64_t patience_ns)
{
    if (__libc_single_threaded)
        return true;
    watch = tasks_count() ? agent_map(sizeof *watch) : NULL;
    if (!watch)
        return false;
    watch->is_inside = is_inside;
    watch->deadline_ns = monotonic_ns() + patience_ns;
    bool ok = tasks_visit(add_suspect, false) && own_descriptors_call(clear_suspects, NULL) &&
              !watch->count;
    munmap(watch, sizeof *watch);
    return ok;
}
