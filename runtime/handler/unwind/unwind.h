/* The cached unwinder: a lock-free table of rules by address, filled from unwind tables on a miss.
 */
#ifndef RUNTIME_HANDLER_UNWIND_UNWIND_H
#define RUNTIME_HANDLER_UNWIND_UNWIND_H

#include "runtime/handler/unwind/decoder.h"

struct unwind_request {
    struct registers start;
    struct stack_bounds *bounds;
    uintptr_t cut; /* stop at the frame with this stack pointer or a higher one; 0 for none */
    uint32_t max_depth;
    uintptr_t own_work_top; /* also drop whatever the profiler's frames up to here called */
};

bool unwind_prepare(void);

/* The rest is signal-safe. The profiler's own frames and signal trampolines are left out. */
void unwind_cached(const struct unwind_request *request, struct stack *stack);
void unwind_with_libunwind(const struct unwind_request *request, struct stack *stack);

/* Between two samples the program evicts the rules from the processor's caches, and a walk would
 * wait for each in turn. This asks at once for all that an earlier stack needed. */
void unwind_prefetch(const struct stack *similar);

struct rule unwind_rule_for(uintptr_t address);
void unwind_forget_rules(void);

#endif
