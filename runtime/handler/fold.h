/* Shortens a deep stack so that both of its ends stay. Signal-safe. */
#ifndef RUNTIME_HANDLER_FOLD_H
#define RUNTIME_HANDLER_FOLD_H

#include "runtime/handler/stack.h"

/* A stack of more than `max_depth` frames loses the rounds of its recursions that make no new call.
 * If that is not enough, a marker replaces its middle and SAMPLE_CAPPED is set. The positions are
 * lost. `capacity` is that of its workspace. */
void stack_shorten(struct stack *stack, uint32_t max_depth, uint32_t capacity);

#endif
