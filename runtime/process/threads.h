/* The list of threads. New ones are met as they begin, and those that were there before or came
 * another way are found in /proc. */
#ifndef RUNTIME_PROCESS_THREADS_H
#define RUNTIME_PROCESS_THREADS_H

#include "runtime/handler/probe.h"

extern const struct probe thread_probe;

/* The calling thread's state, made if need be. NULL when it cannot be had without waiting. */
struct thread *thread_adopt_self(void);

static inline struct thread *thread_current(void)
{
    return thread_self ? thread_self : thread_adopt_self();
}

/* For the first call on a new thread. Its stacks start at the routine. */
void *thread_run(void *(*routine)(void *), void *argument);

/* These need the agent's lock. The first brings the list up to date with the kernel's. */
void threads_scan(void);
void threads_start(struct recording *recording);
void threads_stop(struct recording *recording);
void threads_forget_parent(void);

/* Starts a thread that no recording sees, with every signal blocked. Returns an errno value. */
int thread_start_hidden(pthread_t *handle, void *(*routine)(void *), void *argument);

#endif
