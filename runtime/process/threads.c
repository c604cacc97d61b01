#include "runtime/process/threads.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/signal_mask.h"
#include "base/text.h"
#include "protocol/visit.h"
#include "runtime/handler/send.h"
#include "runtime/handler/thread.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/process/handler/signal_stack.h"
#include "runtime/process/tasks.h"

static pthread_key_t end_key;
static bool has_end_key;
static uint32_t threads_seen;

static struct thread *find(pid_t tid)
{
    struct thread *thread = agent.threads;
    while (thread && thread->tid != tid)
        thread = thread->next;
    return thread;
}

static void clear_for_reuse(struct thread *thread)
{
    size_t kept = offsetof(struct thread, tid);
    memset((char *)thread + kept, 0, sizeof *thread - kept);
    for (const struct probe *const *probe = probes; *probe; probe++) {
        const struct thread_slot *slot = (*probe)->slot;
        if (slot && !slot->survives_reuse)
            memset(thread_slot_of(thread, slot), 0, slot->bytes);
    }
}

static struct thread *claim(pid_t tid)
{
    ASSERT_AGENT_LOCKED();
    struct thread *thread = find(0);
    if (thread) {
        clear_for_reuse(thread);
    } else {
        thread = thread_map();
        if (!thread)
            return NULL;
        thread->next = agent.threads;
        agent.threads = thread;
    }
    thread->serial = ++threads_seen;
    thread->tid = tid;
    return thread;
}

static bool is_chosen(const struct recording *recording, const struct thread *thread)
{
    for (size_t i = 0; i < recording->chosen_thread_count; i++)
        if (recording->chosen_threads[i] == thread->tid)
            return true;
    return recording->chosen_thread_count == 0;
}

static void start_in(struct recording *recording, struct thread *thread)
{
    struct thread_in_recording *in = &thread->in[recording->slot];
    ASSERT_AGENT_LOCKED();
    if (!recording->is_running || in->is_started || !is_chosen(recording, thread))
        return;
    in->is_started = true;
    CALL_PROBES(thread_start, recording, thread);
}

static void stop_in(struct recording *recording, struct thread *thread)
{
    ASSERT_AGENT_LOCKED();
    if (!thread->in[recording->slot].is_started)
        return;
    CALL_PROBES(thread_stop, recording, thread);
    thread->in[recording->slot].is_started = false;
}

static void start_everywhere(struct thread *thread)
{
    EACH_RECORDING(recording)
        start_in(recording, thread);
}

static void release(struct thread *thread)
{
    struct thread_message message = {.thread = (uint64_t)thread->tid};
    EACH_RECORDING(recording)
        stop_in(recording, thread);
    CALL_PROBES(thread_end, thread);
    EACH_RECORDING(recording) {
        if (thread->in[recording->slot].named_in == recording->serial)
            recording_note(recording, MESSAGE_THREAD_END,
                           &(struct ring_part){&message, sizeof message}, 1, false);
    }
    thread->tid = 0;
}

/* The host's key destructors may allocate, so wait for the last round of them. */
static void on_thread_end(void *round)
{
    struct thread *thread = thread_self;
    if (!thread)
        return;
    thread->start.root = 0;
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(end_key, (char *)round + 1);
        return;
    }
    /* Without the lock, the next scan finds the thread gone. */
    if (!agent_lock())
        return;
    EACH_RECORDING(recording)
        stop_in(recording, thread);
    thread_has_ended = true;
    thread_self = NULL;
    signal_stack_remove(thread);
    release(thread);
    agent_unlock();
}

static struct thread *adopt_locked(void)
{
    if (!thread_find_self() && !thread_has_ended && claim(gettid()))
        thread_find_self();
    return thread_self;
}

struct thread *thread_adopt_self(void)
{
    int saved = errno;
    if (!thread_has_ended && agent_is_running() && !thread_find_self() && agent_try_lock()) {
        if (adopt_locked())
            start_everywhere(thread_self);
        agent_unlock();
    }
    errno = saved;
    return thread_self;
}

static struct thread *register_new_thread(void *(*routine)(void *), void *argument)
{
    if (!agent_lock())
        return NULL;
    struct thread *thread = adopt_locked();
    if (thread) {
        CALL_PROBES(thread_launch, thread, routine, argument);
        if (!thread->is_gc_marker)
            signal_stack_install(thread);
        if (has_end_key)
            pthread_setspecific(end_key, (void *)1);
        start_everywhere(thread);
    }
    agent_unlock();
    return thread;
}

void *thread_run(void *(*routine)(void *), void *argument)
{
    struct thread *thread = register_new_thread(routine, argument);
    if (!thread)
        return routine(argument);
    thread->start.root = FRAME(FRAME_NATIVE, (uintptr_t)routine);
    return thunk_call(argument, routine, &thread->start.position);
}

static bool is_marker_name(const char *name)
{
    return starts_with(name, MARKER_THREAD_NAME);
}

/* Only its name gives away a marker thread of a statically linked collector. */
static int hooked_pthread_setname_np(pthread_t handle, const char *name)
{
    int status = pthread_setname_np(handle, name);
    struct thread *thread =
        status == 0 && pthread_equal(handle, pthread_self()) ? thread_self : NULL;
    if (thread) {
        thread->is_gc_marker |= is_marker_name(name);
        EACH_RECORDING(recording)
            thread_send_name(recording, thread);
    }
    return status;
}

int thread_start_hidden(pthread_t *handle, void *(*routine)(void *), void *argument)
{
    sigset_t previous = block_all_signals();
    int status = pthread_create(handle, NULL, routine, argument);
    restore_signals(&previous);
    if (status == 0)
        pthread_setname_np(*handle, HIDDEN_THREAD_NAME);
    return status;
}

static void meet(pid_t tid, const char name[TASK_NAME_SIZE])
{
    if (find(tid))
        return;
    struct thread *thread = strcmp(name, HIDDEN_THREAD_NAME) != 0 ? claim(tid) : NULL;
    if (!thread)
        return;
    memcpy(thread->name, name, TASK_NAME_SIZE);
    thread->is_gc_marker = is_marker_name(name);
    start_everywhere(thread);
}

void threads_scan(void)
{
    ASSERT_AGENT_LOCKED();
    if (!agent_is_running())
        return;
    size_t known = 0;
    EACH_THREAD(thread) {
        if (tgkill(agent.pid, thread->tid, 0) != 0 && errno == ESRCH)
            release(thread);
        else
            known++;
    }
    if (tasks_count() > known && !tasks_visit(meet, false))
        agent_warn("Threads could not be listed, so any that began unseen are not sampled; allow "
                   "clone and close_range.");
}

void threads_start(struct recording *recording)
{
    if (adopt_locked() && recording->settings.hz)
        signal_stack_install(thread_self);
    if (thread_self && recording->mutes_starter)
        thread_self->in[recording->slot].is_muted = true;
    recording->mutes_starter = false;
    recording->is_starting = true;
    threads_scan();
    EACH_THREAD(thread)
        start_in(recording, thread);
    recording->is_starting = false;
}

void threads_stop(struct recording *recording)
{
    EACH_THREAD(thread)
        stop_in(recording, thread);
}

void threads_forget_parent(void)
{
    EACH_THREAD(thread) {
        thread->tid = thread == thread_self ? gettid() : 0;
        for (int slot = 0; slot < RECORDING_SLOTS; slot++)
            thread->in[slot].is_started = false;
    }
}

static void attach(void)
{
    static const struct hook hooks[] = {HOOK(pthread_setname_np, hooked_pthread_setname_np)};
    if (!has_end_key)
        has_end_key = pthread_key_create(&end_key, on_thread_end) == 0;
    got_add_hooks(hooks, COUNT_OF(hooks));
}

const struct probe thread_probe = {.attach = attach};
