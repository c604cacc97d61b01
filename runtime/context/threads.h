/* Each thread's context: made at its first label or annotation, and tied to its struct thread. */
#ifndef RUNTIME_CONTEXT_THREADS_H
#define RUNTIME_CONTEXT_THREADS_H

#include "runtime/context/handler/context.h"
#include "runtime/handler/probe.h"

extern const struct probe context_probe;
extern THREAD_LOCAL struct thread_context *context_self;

/* The calling thread's, made if need be. NULL when memory ran out. */
struct thread_context *context_current(void);
void context_set_labels(struct thread_context *context, struct label_set labels);
/* Guards the list of contexts and the tables of text. It is held only briefly, and across fork. */
void context_lock(void);
void context_unlock(void);

#endif
