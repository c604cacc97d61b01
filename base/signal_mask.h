/* Keeps signals from the calling thread for a while, and from what it starts meanwhile. */
#ifndef BASE_SIGNAL_MASK_H
#define BASE_SIGNAL_MASK_H

#include <signal.h>
#include <stddef.h>

/* Returns the mask to restore. */
static inline sigset_t block_all_signals(void)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

static inline void restore_signals(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

#endif
