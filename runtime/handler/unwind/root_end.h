/* Finds the outermost frames of a stack without walking through the rest. Signal-safe. */
#ifndef RUNTIME_HANDLER_UNWIND_ROOT_END_H
#define RUNTIME_HANDLER_UNWIND_ROOT_END_H

#include "runtime/handler/unwind/unwind.h"

/* As unwind_cached, but may leave out any number of frames at the leaf. */
void unwind_root_end(const struct unwind_request *request, struct stack *stack);

#endif
