#include "runtime/lock.h"

#include "runtime/handler/thread.h"

static const uint64_t patience_ns = 2 * NS_PER_SECOND;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_retired;
static THREAD_LOCAL bool holds_lock;
static THREAD_LOCAL int cancel_state;
static THREAD_LOCAL uintptr_t outer_work;

/* All that a thread does with the lock is the profiler's work, from `top` down. */
static bool take_lock(uint64_t deadline_ns, uintptr_t top)
{
    if (holds_lock)
        return false;
    uintptr_t outer = own_work_begin(top);
    struct timespec deadline = timespec_of(deadline_ns);
    if ((deadline_ns ? pthread_mutex_clocklock(&lock, CLOCK_MONOTONIC, &deadline)
                     : pthread_mutex_trylock(&lock)) != 0) {
        own_work_end(outer);
        return false;
    }
    holds_lock = true;
    outer_work = outer;
    /* A pending cancellation must act where the host expects it, not in our system calls. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return true;
}

bool agent_lock(void)
{
    return !is_retired && take_lock(monotonic_ns() + patience_ns, CALLERS_SP());
}

bool agent_try_lock(void)
{
    return !is_retired && take_lock(0, CALLERS_SP());
}

void agent_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    own_work_end(outer_work);
}

bool agent_holds_lock(void)
{
    return holds_lock;
}

bool agent_seize_lock(void)
{
    pthread_mutex_init(&lock, NULL);
    return agent_lock();
}

void agent_retire(void)
{
    is_retired = true;
}

bool agent_is_retired(void)
{
    return is_retired;
}
