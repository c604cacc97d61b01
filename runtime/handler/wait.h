/* Waiting for other threads. Every wait is timed, since the host's own locks (the loader's, the
 * collector's) come in any order. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_WAIT_H
#define RUNTIME_HANDLER_WAIT_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"

/* Not nanosleep, which is a cancellation point. */
static inline void pause_briefly(uint64_t pause_ns)
{
    int saved = errno;
    struct timespec pause = timespec_of(pause_ns);
    syscall(SYS_nanosleep, &pause, NULL);
    errno = saved;
}

/* One turn of a wait. False when the deadline has passed. */
static inline bool pause_before(uint64_t deadline_ns)
{
    pause_briefly(20 * NS_PER_US);
    return monotonic_ns() < deadline_ns;
}

#define WAIT_WHILE(condition, patience_ns)                                                         \
    for (uint64_t deadline_ns = monotonic_ns() + (patience_ns);                                    \
         (condition) && pause_before(deadline_ns);)

/* State that one party at a time works on, briefly, and that may be closed. */
enum claim_state {
    CLAIM_CLOSED,
    CLAIM_OPEN,
    CLAIM_TAKEN,
};

static inline bool claim_try(_Atomic int *claim)
{
    int state = CLAIM_OPEN;
    return atomic_compare_exchange_strong(claim, &state, CLAIM_TAKEN);
}

/* False when it is closed, or stays taken for a second. */
static inline bool claim_wait(_Atomic int *claim)
{
    for (uint64_t deadline_ns = monotonic_ns() + NS_PER_SECOND; !claim_try(claim);)
        if (*claim == CLAIM_CLOSED || !pause_before(deadline_ns))
            return false;
    return true;
}

#endif
