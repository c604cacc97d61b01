#include "gcprof/heap/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/signal_mask.h"
#include "gcprof/binding/collector.h"
#include "gcprof/heap/child.h"
#include "gcprof/heap/index.h"
#include "gcprof/heap/output.h"
#include "gcprof/heap/pointers.h"
#include "gcprof/heap/root_scan.h"

enum {
    MAX_PROCESSES = 4,
    CHILD_STACK_BYTES = 1 << 20,
};

struct task {
    const struct roots *roots;
    int graph_fd, hangup_fd;
};

static _Atomic pid_t processes[MAX_PROCESSES];

static void close_between(unsigned first, unsigned last)
{
    struct rlimit limit;
    if (first > last || syscall(SYS_close_range, first, last, 0) == 0 ||
        getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    for (uint64_t fd = first; fd <= last && fd < limit.rlim_cur; fd++)
        close((int)fd);
}

/* A copy of a socket or a pipe would keep it open after the host has closed it. */
static void close_host_descriptors(const struct task *task)
{
    unsigned low = (unsigned)min_u64((unsigned)task->graph_fd, (unsigned)task->hangup_fd);
    unsigned high = (unsigned)max_u64((unsigned)task->graph_fd, (unsigned)task->hangup_fd);
    if (low)
        close_between(0, low - 1);
    close_between(low + 1, high - 1);
    close_between(high + 1, INT32_MAX);
}

/* If memory runs out, the kernel should take this process and not the host. */
static void volunteer_for_oom_killer(void)
{
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        (void)!write(fd, "1000", 4);
        close(fd);
    }
}

/* Every signal but the alarm stays blocked, so no handler of the host's runs, even for a fault. */
static void limit_harm(void)
{
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(SNAPSHOT_PATIENCE_SECONDS);
    volunteer_for_oom_killer();
    prctl(PR_SET_NAME, "rtprof-snapshot");
    prctl(PR_SET_DUMPABLE, 0);
}

static int write_graph(void *argument)
{
    const struct task *task = argument;
    struct heap_index index;
    close_host_descriptors(task);
    limit_harm();
    output_open(task->graph_fd);
    heap_index_build(&index);
    pointers_prepare(&index, task->roots);
    for (struct object object = {0}; heap_index_next(&index, &object);) {
        output_begin_object(&object);
        pointers_scan(&object);
        output_end_object();
    }
    root_scan(&index, task->roots);
    output_close(&(struct transfer_header){.is_complete = true,
                                           .objects = index.objects,
                                           .marked_bytes = index.marked_bytes,
                                           .gaps = task->roots->gaps | pointers_gaps()});
}

/* A signal during clone would restart it. Returns an errno value. */
static int clone_host(struct task *task, _Atomic pid_t *pid)
{
    char *stack = agent_map(CHILD_STACK_BYTES);
    if (!stack)
        return ENOMEM;
    sigset_t previous = block_all_signals();
    pid_t child = clone(write_graph, stack + CHILD_STACK_BYTES, 0, task);
    int failure = child < 0 ? errno : 0;
    restore_signals(&previous);
    munmap(stack, CHILD_STACK_BYTES);
    *pid = failure ? 0 : child;
    return failure;
}

int snapshot_process_start(const struct roots *roots, struct snapshot_process *process)
{
    ASSERT_COLLECTOR_LOCKED();
    size_t slot = 0;
    snapshot_processes_reap();
    while (processes[slot])
        if (++slot == MAX_PROCESSES)
            return EBUSY;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    struct task task = {roots, memfd_create("rtprof-snapshot", MFD_CLOEXEC), ends[1]};
    int failure = task.graph_fd < 0 ? errno : clone_host(&task, &processes[slot]);
    close(ends[1]);
    if (!failure) {
        *process = (struct snapshot_process){task.graph_fd, ends[0]};
        return 0;
    }
    close(ends[0]);
    if (task.graph_fd >= 0)
        close(task.graph_fd);
    return failure;
}

/* The kernel adds a reaped child's time to the program's, and reports take it off again. */
static void count_cpu_time(const struct rusage *usage)
{
    struct recording *outer = &agent.recordings[RECORDING_OUTER];
    if (!recording_enter(outer))
        return;
    recording_count(outer, COUNTER_SNAPSHOT_CPU_NS,
                    timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime));
    recording_leave(outer);
}

void snapshot_processes_reap(void)
{
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++) {
        pid_t pid = processes[slot];
        struct rusage usage;
        pid_t reaped = pid ? wait4(pid, NULL, WNOHANG | __WCLONE, &usage) : 0;
        if (reaped > 0)
            count_cpu_time(&usage);
        if (reaped != 0)
            atomic_compare_exchange_strong(&processes[slot], &pid, 0);
    }
}

void snapshot_processes_forget(void)
{
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++)
        processes[slot] = 0;
}
