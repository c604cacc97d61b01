#include "agent/recordings.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/confinement.h"
#include "agent/ending.h"
#include "agent/probes.h"
#include "protocol/filters.h"
#include "runtime/handler/definitions.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/decoder.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/decoder_load.h"
#include "runtime/hooks/got.h"
#include "runtime/hooks/rescan.h"
#include "runtime/lock.h"
#include "runtime/plugins/load.h"
#include "runtime/process/connection.h"
#include "runtime/process/handler/dispatch.h"
#include "runtime/process/threads.h"

static const uint64_t patience_ns = 2 * NS_PER_SECOND;

/* A visitor that has left the agent still has a few system calls to make. */
static const uint64_t visitors_end_ns = 20 * NS_PER_MS;

static pthread_mutex_t fork_gate = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool holds_fork_gate;
static THREAD_LOCAL bool locked_for_fork;
static THREAD_LOCAL bool blocked_for_fork;

static void start_probes(struct recording *recording)
{
    ASSERT_AGENT_LOCKED();
    recording->process_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    CALL_PROBES(start, recording);
    threads_start(recording);
}

/* Returns whether it was blocked before. */
static bool mask_clock_signal(int how)
{
    sigset_t signals, previous;
    sigemptyset(&signals);
    sigaddset(&signals, CLOCK_SIGNAL);
    pthread_sigmask(how, &signals, &previous);
    return sigismember(&previous, CLOCK_SIGNAL);
}

void forks_hold(void)
{
    struct timespec deadline = timespec_of(monotonic_ns() + patience_ns);
    holds_fork_gate =
        holds_fork_gate || pthread_mutex_clocklock(&fork_gate, CLOCK_MONOTONIC, &deadline) == 0;
}

void forks_allow(void)
{
    if (holds_fork_gate)
        pthread_mutex_unlock(&fork_gate);
    holds_fork_gate = false;
}

/* A signal during fork restarts it, for ever if the process is large; so hold ours back. */
static void before_fork(void)
{
    locked_for_fork = blocked_for_fork = false;
    if (agent_is_retired())
        return;
    int saved = errno;
    blocked_for_fork = agent_is_running() && !mask_clock_signal(SIG_BLOCK);
    thread_find_self();
    forks_hold();
    locked_for_fork = agent_lock();
    libunwind.is_forking = true;
    WAIT_WHILE(libunwind.calls_in_flight, patience_ns)
        continue;
    errno = saved;
}

static __attribute__((noinline)) void after_fork(void)
{
    libunwind.is_forking = false;
    if (locked_for_fork)
        agent_unlock();
    forks_allow();
    if (!blocked_for_fork)
        return;
    if (thread_self)
        thread_self->fork_top = CALLERS_SP();
    mask_clock_signal(SIG_UNBLOCK);
    if (thread_self)
        thread_self->fork_top = 0;
}

static void reconnect(struct recording *recording, const struct ring *parents)
{
    static const char missed[] = "A child process is missing: it could not hand a ring to the "
                                 "recorder. Raise `ulimit -n` or `ulimit -v`.";
    struct error error;
    /* The child of an attached process has no visitor, which would end its recording. */
    bool is_wanted = recording->is_running && !recording->settings.attached &&
                     !(parents->header && parents->header->wants_no_more);
    recording->writers = 0;
    recording->serial = 0;
    recording->is_running = is_wanted && connection_open(recording, &error);
    agent.accepting[recording->slot] = recording->is_running;
    if (is_wanted && !recording->is_running && parents->header)
        ring_write(parents, RING_ESSENTIAL, MESSAGE_WARNING,
                   &(struct ring_part){missed, sizeof missed}, 1);
}

/* The parent's rings go last: they are the only way to tell of a failure, and the new ones must be
 * mapped in the order in which `rt-record --snapshot` expects them. */
static void reconnect_all(void)
{
    struct recording inherited[COUNT_OF(agent.recordings)] = {0};
    EACH_RECORDING(recording) {
        if (recording->serial)
            inherited[recording->slot].ring = recording->ring;
        reconnect(recording, &inherited[recording->slot].ring);
    }
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        connection_close(&inherited[i]);
}

static void after_fork_in_child(void)
{
    if (agent_is_retired()) {
        after_fork();
        return;
    }
    int saved = errno;
    agent.pid = getpid();
    agent.visitors = 0;
    agent.is_attached = holds_fork_gate = false;
    pthread_mutex_init(&fork_gate, NULL);
    libunwind.calls_in_flight = 0;
    if (!locked_for_fork)
        locked_for_fork = agent_seize_lock();
    definitions_drop_pending();
    threads_forget_parent();
    reconnect_all();
    CALL_PROBES(forked);
    EACH_RECORDING(recording)
        if (recording->is_running)
            start_probes(recording);
    after_fork();
    errno = saved;
}

static bool prepare_once(struct error *error)
{
    if (agent.accepting)
        return true;
    _Atomic bool *page = agent_map(PAGE_BYTES);
    if (!page || pthread_atfork(before_fork, after_fork, after_fork_in_child) != 0)
        return FAIL_NO_MEMORY(error);
    madvise((void *)page, PAGE_BYTES, MADV_WIPEONFORK);
    probes_install(agent_probes);
    agent.accepting = page;
    agent.pid = getpid();
    module_map_hide((uintptr_t)&agent);
    return true;
}

static bool lock_or_fail(struct error *error)
{
    if (agent_is_retired())
        return FAIL(error, "the program's seccomp filter forbids calls that rtprof makes");
    return agent_lock() || FAIL(error, "another thread is stuck inside the profiler; try again");
}

/* Not agent_warn, since a child that was made without the fork handlers has only its parent's ring.
 */
static void warn_of_end(struct recording *recording, const char *reason)
{
    const struct ring_part parts[] = {{reason, strlen(reason)}, {".", sizeof "."}};
    recording->writers++;
    if (recording->serial && !recording->ring.header->wants_no_more)
        ring_write(&recording->ring, RING_ESSENTIAL, MESSAGE_WARNING, parts, COUNT_OF(parts));
    recording_leave(recording);
}

static void end_for_good(const char *reason)
{
    bool is_own_process = agent.pid == getpid();
    EACH_RECORDING(recording)
        warn_of_end(recording, reason);
    /* A vfork child, whose memory is its parent's. */
    if (!is_own_process && agent_is_running())
        return;
    filters_add_harmful();
    EACH_RECORDING(recording)
        if (is_own_process)
            recording_pause(recording);
    ending_give_up(reason);
    agent_retire();
    /* The filter may be set for our threads too. */
    if (!is_own_process || !agent.visitors)
        return;
    WAIT_WHILE(agent.visitors, patience_ns)
        continue;
    pause_briefly(visitors_end_ns);
}

bool recordings_prepare(struct error *error)
{
    if (!lock_or_fail(error))
        return false;
    bool ok = prepare_once(error);
    agent_unlock();
    return ok;
}

bool recording_open(struct recording *recording, const struct settings *settings,
                    const char *recorder, struct error *error)
{
    if (!decoder_load(error))
        return false;
    if (!lock_or_fail(error))
        return false;
    recording->settings = *settings;
    snprintf(recording->recorder, sizeof recording->recorder, "%s", recorder);
    bool ok = prepare_once(error) && connection_open(recording, error);
    agent_unlock();
    /* Only now, since they may ask the recorder for symbols. */
    if (ok)
        plugins_load();
    return ok;
}

/* One that has reached its limit counts too: a thread's clock ends only at its next tick. */
static bool hooks_are_needed(void)
{
    EACH_RECORDING(recording)
        if (recording->is_running)
            return true;
    return false;
}

bool recording_resume(struct recording *recording, struct error *error)
{
    if (!recording->serial)
        return FAIL(error, "this profile belongs to the parent process; reset it first");
    if (!lock_or_fail(error))
        return false;
    bool is_first = !hooks_are_needed();
    recording->is_running = true;
    agent.accepting[recording->slot] = true;
    confinement_watch(end_for_good);
    if (is_first)
        CALL_PROBES(attach);
    modules_hook_all();
    start_probes(recording);
    got_patch_all();
    agent_unlock();
    return true;
}

static void stop_probes(struct recording *recording)
{
    ASSERT_AGENT_LOCKED();
    threads_stop(recording);
    CALL_PROBES(stop, recording);
    if (recording_enter(recording)) {
        recording_count(recording, COUNTER_PROCESS_CPU_NS,
                        excess(clock_ns(CLOCK_PROCESS_CPUTIME_ID), recording->process_cpu_ns));
        recording_leave(recording);
    }
}

void recording_pause(struct recording *recording)
{
    if (!recording->is_running || agent.pid != getpid())
        return;
    bool locked = agent_lock();
    if (locked)
        stop_probes(recording);
    agent.accepting[recording->slot] = false;
    recording->is_running = false;
    WAIT_WHILE(recording->writers, patience_ns)
        continue;
    if (!locked)
        return;
    if (!hooks_are_needed() && !agent.is_exiting) {
        CALL_PROBES(detach);
        got_restore_all(); /* last, since hooks hide our handler and callbacks from the host */
    }
    agent_unlock();
}

void recording_close(struct recording *recording)
{
    recording_pause(recording);
    if (recording->serial)
        connection_close(recording);
}

/* The hooks stay, since other threads run on to the very end and restoring them helps nobody. */
static __attribute__((destructor)) void on_exit_of_process(void)
{
    if (!agent_is_running() || agent.pid != getpid())
        return;
    CALL_PROBES(exiting);
    agent.is_exiting = true;
    if (!agent_lock())
        return;
    EACH_RECORDING(recording) {
        if (recording->is_running)
            stop_probes(recording);
        agent.accepting[recording->slot] = false;
    }
    agent_unlock();
}
