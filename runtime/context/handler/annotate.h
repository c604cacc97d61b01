/* Puts a thread's annotations into its captured stack, each where its function's frame is. */
#ifndef RUNTIME_CONTEXT_HANDLER_ANNOTATE_H
#define RUNTIME_CONTEXT_HANDLER_ANNOTATE_H

#include "runtime/context/handler/context.h"
#include "runtime/handler/sample.h"

extern struct thread_slot context_slot;

/* Where a thread points to its context, if it has one. */
static inline struct thread_context **context_of(const struct thread *thread)
{
    return thread_slot_of(thread, &context_slot);
}

void annotations_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                          struct stack *stack);

#endif
