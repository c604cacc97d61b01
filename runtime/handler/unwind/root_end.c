/* Any return address near the stack's top will do as a start, if it leads to the root. */
#include "runtime/handler/unwind/root_end.h"

#include "runtime/handler/unwind/return_address.h"

enum {
    ROOT_END_BYTES = 256 << 10,
    MAX_ATTEMPTS = 16,
};

void unwind_root_end(const struct unwind_request *request, struct stack *stack)
{
    uintptr_t sp = request->start.sp;
    struct stack_window window = stack_window_at(request->bounds, sp);
    uintptr_t end = request->cut > sp ? min_u64(request->cut, window.high) : window.high;
    if (!window.is_own_stack || end - sp <= ROOT_END_BYTES) {
        unwind_cached(request, stack);
        return;
    }
    struct unwind_request attempt = *request;
    uintptr_t saved[2]; /* as a function that keeps a frame pointer has them */
    int attempts = 0;
    for (uintptr_t at = end - ROOT_END_BYTES;
         attempts < MAX_ATTEMPTS && at < end && stack_read(&window, at, &saved[0]) &&
         stack_read(&window, at + sizeof at, &saved[1]);
         at += sizeof at) {
        if (!unwind_is_return_address(code_address(saved[1])))
            continue;
        attempt.start = unwind_caller_at(at + sizeof at, saved);
        unwind_cached(&attempt, stack);
        if (stack_is_whole(stack)) {
            /* The start may have been left by a call that has returned. */
            stack_drop_leaves(stack, (stack->depth + 3) / 4);
            return;
        }
        attempts++;
    }
    stack->flags = SAMPLE_FAILED;
}
