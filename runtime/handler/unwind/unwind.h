/* The cached unwinder: a lock-free table of rules by address, which libunwind fills on a miss. */
#ifndef RUNTIME_HANDLER_UNWIND_UNWIND_H
#define RUNTIME_HANDLER_UNWIND_UNWIND_H

#include "runtime/handler/unwind/decoder.h"

struct unwind_request {
    struct registers start;
    struct stack_bounds *bounds;
    struct trail *trail; /* may be NULL */
    uintptr_t cut;       /* stop at the frame with this stack pointer or a higher one; 0 for none */
    uint32_t max_depth;
    bool leaf_is_ours; /* also drop whatever the profiler's innermost frame called */
};

bool unwind_prepare(void);

/* The rest is signal-safe. The profiler's own frames and signal trampolines are left out. */
void unwind_cached(const struct unwind_request *request, struct stack *stack);
void unwind_with_libunwind(const struct unwind_request *request, struct stack *stack);

/* runtime/plugins/handler/walk.c: steps over a frame of code that a language generated. */
bool plugins_step(struct registers *at, struct stack_window *window);

struct rule unwind_rule_for(uintptr_t address);
void unwind_forget_rules(void);

/* return_address.c */
/* Whether `word` points just after a call instruction in a module's code. */
bool unwind_is_return_address(uintptr_t word);
bool unwind_is_stale_call_in_libc(uintptr_t return_address);

#endif
