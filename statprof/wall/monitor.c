/* The monitor thread's life.
 *
 * It has a descriptor table of its own, so that its files never take a number that the host expects
 * and the host cannot close them. But the last thread to end runs exit(), which needs the host's
 * table. So a second thread, the keeper, does nothing but outlive the monitor. */
#include "statprof/wall/monitor.h"

#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/lock.h"
#include "runtime/process/own_descriptors.h"
#include "runtime/process/tasks.h"
#include "runtime/process/threads.h"
#include "statprof/wall/accounts.h"

static const uint64_t host_check_ns = 20 * NS_PER_MS;

enum {
    /* With very many threads, the monitor skips periods to rest this much longer than it works. */
    REST_FACTOR = 9
};

static struct {
    bool is_wanted[RECORDING_SLOTS];
    bool is_started;
    pthread_t keeper;
    sem_t may_begin, must_end;
    _Atomic uint64_t period_ns;
    struct thread *thread; /* for unwinding; it is not in the list of threads */
} monitor;

static bool has_other_threads(void)
{
    if (!agent_try_lock())
        return true;
    threads_scan();
    bool found = false;
    EACH_THREAD(thread)
        found |= thread->tid != agent.pid;
    agent_unlock();
    return found;
}

/* After pthread_exit the first thread stays listed, as a zombie. */
static bool host_goes_on(void)
{
    char status[128];
    if (!task_read_file(agent.pid, "stat", status, sizeof status)) {
        agent_warn("Wall time has no stacks, since /proc cannot be read; mount it.");
        return false;
    }
    const char *name_end = strrchr(status, ')');
    return !name_end || strncmp(name_end, ") Z", 3) != 0 || has_other_threads();
}

/* False when the monitor must end. */
static bool rest_until(uint64_t time_ns)
{
    struct timespec deadline = timespec_of(time_ns);
    while (sem_clockwait(&monitor.must_end, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return true;
    return false;
}

/* Every look is a whole number of periods after the start, however late the one before it was. */
static void watch(void)
{
    uint64_t start_ns = monotonic_ns();
    uint64_t period_ns = monitor.period_ns;
    uint64_t look_ns = start_ns;
    uint64_t counted_cpu_ns = 0;
    for (uint64_t now_ns = start_ns; host_goes_on();) {
        uint64_t check_ns = now_ns + host_check_ns;
        while (look_ns < check_ns) {
            if (!rest_until(look_ns))
                return;
            uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
            if (!wall_look_at_threads(cpu_ns - counted_cpu_ns))
                return;
            counted_cpu_ns = cpu_ns;
            uint64_t work_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
            uint64_t rested_ns = monotonic_ns() + REST_FACTOR * work_ns;
            look_ns = start_ns + ((rested_ns - start_ns) / period_ns + 1) * period_ns;
        }
        if (!rest_until(check_ns))
            return;
        now_ns = monotonic_ns();
    }
}

static void *run_monitor(void *unused)
{
    thread_self = monitor.thread;
    if (own_descriptors_take())
        watch();
    else
        agent_warn("Wall time has no stacks, since close_range is refused; allow it.");
    return unused;
}

static void warn_no_thread(void)
{
    agent_warn("Wall time has no stacks, since its monitor cannot start; raise `ulimit -u` or -v.");
}

static void *run_keeper(void *unused)
{
    /* The monitor inherits the name that hides this thread, so wait until it has been set. */
    while (sem_wait(&monitor.may_begin) != 0)
        continue;
    pthread_t handle;
    if (pthread_create(&handle, NULL, run_monitor, NULL) == 0)
        pthread_join(handle, NULL);
    else
        warn_no_thread();
    return unused;
}

static void monitor_start(uint64_t period_ns)
{
    /* With our threads in the parent, it would end a forked child that starts one. */
    if (dynamic_find_anywhere("__tsan_init")) {
        agent_warn("Wall time has no stacks under ThreadSanitizer; build without it.");
        return;
    }
    if (!monitor.thread)
        monitor.thread = thread_map();
    if (!monitor.thread || monitor.is_started) {
        warn_no_thread();
        return;
    }
    monitor.period_ns = period_ns;
    sem_init(&monitor.may_begin, 0, 0);
    sem_init(&monitor.must_end, 0, 0);
    monitor.is_started = thread_start_hidden(&monitor.keeper, run_keeper, NULL) == 0;
    if (monitor.is_started)
        sem_post(&monitor.may_begin);
    else
        warn_no_thread();
}

static void monitor_stop(void)
{
    if (!monitor.is_started)
        return;
    sem_post(&monitor.must_end);
    /* The caller may hold a lock of libc's that an ending thread needs. It may also be the keeper,
     * in exit(), and then this fails at once. */
    struct timespec deadline = timespec_of(monotonic_ns() + 2 * NS_PER_SECOND);
    monitor.is_started =
        pthread_clockjoin_np(monitor.keeper, NULL, CLOCK_MONOTONIC, &deadline) != 0;
}

/* One monitor serves both recordings, at the higher rate. */
static void set_wanted(const struct recording *changed, bool is_wanted)
{
    if (!changed->settings.wall)
        return;
    monitor.is_wanted[changed->slot] = is_wanted;
    uint64_t period_ns = UINT64_MAX;
    EACH_RECORDING(recording)
        if (monitor.is_wanted[recording->slot])
            period_ns = min_u64(period_ns, wall_period_ns(recording));
    monitor_stop();
    if (period_ns != UINT64_MAX)
        monitor_start(period_ns);
}

static void start(struct recording *recording)
{
    set_wanted(recording, true);
}

static void stop(struct recording *recording)
{
    set_wanted(recording, false);
}

static void forked(void)
{
    monitor.is_started = false;
    memset(monitor.is_wanted, 0, sizeof monitor.is_wanted);
    wall_forget_parent();
}

const struct probe wall_probe = {.slot = &wall_slot,
                                 .start = start,
                                 .stop = stop,
                                 .thread_start = wall_open_account,
                                 .thread_stop = wall_close_account,
                                 .forked = forked};
