/* Walks a stack from the leaf, by cached rules or by libunwind alone. Signal-safe. */
#ifndef RUNTIME_HANDLER_UNWIND_UNWIND_H
#define RUNTIME_HANDLER_UNWIND_UNWIND_H

#include "runtime/handler/unwind/decoder.h"
#include "runtime/handler/unwind/rules.h"

struct unwind_request {
    struct registers start;
    struct stack_bounds *bounds;
    uintptr_t cut; /* stop at the frame with this stack pointer or a higher one; 0 for none */
    uint32_t max_depth;
    uintptr_t own_work_top; /* also drop whatever the profiler's frames up to here called */
};

/* The profiler's own frames and signal trampolines are left out. */
void unwind_cached(const struct unwind_request *request, struct stack *stack);
void unwind_with_libunwind(const struct unwind_request *request, struct stack *stack);

#endif
