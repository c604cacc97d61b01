#include "gcprof/heap/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gcprof/binding/collector.h"
#include "gcprof/heap/graph.h"
#include "protocol/heap_transfer.h"
#include "runtime/handler/wait.h"
#include "runtime/process/own_descriptors.h"

enum {
    MAX_PROCESSES = 4
};

struct task {
    const struct roots *roots; /* NULL when the child is to mark first */
    snapshot_receiver *receive;
    _Atomic pid_t *pid;
    int graph_fd;
    int failure;
    bool is_child;
};

static _Atomic pid_t processes[MAX_PROCESSES];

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
    limit_harm();
    graph_write(task->roots, task->graph_fd);
}

/* Returns an errno value. */
static int clone_host(struct task *task)
{
    char *stack = agent_map(CHILD_STACK_BYTES);
    if (!stack)
        return ENOMEM;
    pid_t child = clone(write_graph, stack + CHILD_STACK_BYTES, 0, task);
    int failure = child < 0 ? errno : 0;
    munmap(stack, CHILD_STACK_BYTES);
    *task->pid = failure ? 0 : child;
    return failure;
}

/* Returns an errno value. The child goes on from here, on a copy of the caller's stack. */
static int fork_host(struct task *task)
{
    pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child < 0)
        return errno;
    *task->pid = child;
    task->is_child = child == 0;
    if (task->is_child)
        limit_harm();
    return 0;
}

/* The caller's table of descriptors is its own, and is all that the child gets a copy of. */
static void launch(void *argument)
{
    struct task *task = argument;
    int ends[2];
    task->graph_fd = memfd_create("rtprof-snapshot", MFD_CLOEXEC);
    if (task->graph_fd < 0 || pipe2(ends, O_CLOEXEC) != 0) {
        task->failure = errno;
        close(task->graph_fd);
        return;
    }
    task->failure = task->roots ? clone_host(task) : fork_host(task);
    if (task->is_child)
        return;
    close(ends[1]);
    if (!task->failure)
        task->receive(task->graph_fd, ends[0]);
    close(ends[0]);
    close(task->graph_fd);
}

static _Atomic pid_t *free_slot(void)
{
    ASSERT_COLLECTOR_LOCKED();
    snapshot_processes_reap();
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++)
        if (!processes[slot])
            return &processes[slot];
    return NULL;
}

int snapshot_process_start(const struct roots *roots, snapshot_receiver *receive)
{
    struct task task = {.roots = roots, .receive = receive, .pid = free_slot()};
    if (!task.pid)
        return EBUSY;
    return own_descriptors_call(launch, &task) ? task.failure : errno;
}

int snapshot_process_fork(snapshot_receiver *receive, int *graph_fd)
{
    struct task task = {.receive = receive, .pid = free_slot()};
    if (!task.pid)
        return EBUSY;
    launch(&task);
    if (task.is_child)
        *graph_fd = task.graph_fd;
    return task.failure;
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

bool snapshot_processes_exist(void)
{
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++)
        if (processes[slot])
            return true;
    return false;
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

void snapshot_processes_await(bool ends_them)
{
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++) {
        pid_t pid = processes[slot];
        /* Until it is reaped its id is nobody else's. */
        if (pid && ends_them &&
            waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WCLONE) == 0)
            kill(pid, SIGKILL);
        for (; pid && processes[slot] == pid; snapshot_processes_reap())
            pause_briefly(NS_PER_MS);
    }
}

void snapshot_processes_forget(void)
{
    for (size_t slot = 0; slot < MAX_PROCESSES; slot++)
        processes[slot] = 0;
}
