#include "runtime/lock.h"

static const uint64_t patience_ns = 2 * NS_PER_SECOND;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool holds_lock;
static THREAD_LOCAL int cancel_state;

static bool note_locked(int status)
{
    if (status != 0)
        return false;
    holds_lock = true;
    /* A pending cancellation must act where the host expects it, not in our system calls. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    return true;
}

bool agent_lock(void)
{
    struct timespec deadline = timespec_of(monotonic_ns() + patience_ns);
    return !holds_lock && note_locked(pthread_mutex_clocklock(&lock, CLOCK_MONOTONIC, &deadline));
}

bool agent_try_lock(void)
{
    return note_locked(pthread_mutex_trylock(&lock));
}

void agent_unlock(void)
{
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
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
