#include "statprof/calls/shadow_stack.h"

#include <signal.h>

#include "base/signal_mask.h"

/* Signals wait, because a handler that jumped out would leave `top` at the old place. */
bool shadow_stack_grow(struct shadow_stack *stack)
{
    uint32_t depth = stack->memory.size ? shadow_depth(stack, stack->top) : 0;
    sigset_t previous = block_all_signals();
    bool has_grown = region_grow(&stack->memory);
    if (has_grown) {
        stack->top = shadow_root(stack) + depth;
        stack->last = shadow_root(stack) + stack->memory.size / sizeof *stack->last - 1;
    }
    restore_signals(&previous);
    return has_grown;
}

bool shadow_stack_reset(struct shadow_stack *stack)
{
    stack->handler_depth = 0;
    region_free(&stack->memory);
    if (!shadow_stack_grow(stack))
        return false;
    stack->top->native_position = UINTPTR_MAX;
    return true;
}

uintptr_t signal_stack_floor(void)
{
    stack_t current;
    bool is_on_it = sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_ONSTACK);
    return is_on_it ? (uintptr_t)current.ss_sp : 0;
}

bool event_is_nested(uintptr_t sp, uintptr_t busy_sp)
{
    return sp < busy_sp || busy_sp < signal_stack_floor();
}

/* Frames that a signal handler interrupted are still there, wherever its stack lies. */
static const struct call_frame *top_without_deeper(const struct shadow_stack *stack,
                                                   uintptr_t position)
{
    const struct call_frame *top = stack->top;
    if (top->native_position >= position)
        return top;
    uintptr_t floor = signal_stack_floor();
    while (top->native_position < position && top->native_position >= floor)
        top--;
    return top;
}

struct closing closing_at_native_entry(const struct shadow_stack *stack, struct call_event event)
{
    const struct call_frame *top = top_without_deeper(stack, event.position);
    for (const struct call_frame *frame = top; frame->native_position == event.position; frame--)
        if (is_left_over(frame, &event))
            top = frame - 1;
    return (struct closing){top, top};
}

/* For an exit that jumped to its hook. */
static const struct call_frame *find_departed(const struct shadow_stack *stack,
                                              const struct call_event *event)
{
    const struct call_frame *found = NULL;
    for (const struct call_frame *frame = stack->top; frame->native_position <= event->sp;
         frame--) {
        if (frame->function == event->function)
            found = frame;
        if (frame->native_position == event->sp && frame[-1].native_position != event->sp)
            break;
    }
    return found;
}

static const struct call_frame *find_present(const struct shadow_stack *stack,
                                             const struct call_event *event)
{
    for (const struct call_frame *frame = stack->top; frame != shadow_root(stack); frame--)
        if (frame->function == event->function && frame->native_position > event->sp)
            return frame;
    return NULL;
}

struct closing closing_at_native_exit(const struct shadow_stack *stack, struct call_event event)
{
    const struct call_frame *found = event.return_address == event.hook_address
                                         ? find_departed(stack, &event)
                                         : find_present(stack, &event);
    if (found)
        return (struct closing){found - 1, found};
    /* It was entered before anyone listened. */
    const struct call_frame *top = top_without_deeper(stack, event.sp + 1);
    return (struct closing){top, top};
}

/* An event below the signal stack shows that the handler has returned, or jumped out. */
struct closing closing_after_handler(struct shadow_stack *stack, struct call_event event)
{
    struct shadow_stack rest = *stack;
    struct call_frame *handler = shadow_root(stack) + stack->handler_depth;
    if (event.sp < stack->handler_floor && stack->top >= handler)
        rest.top = handler - 1;
    if (rest.top < handler)
        stack->handler_depth = 0;
    return closing_on_one_stack(&rest, &event);
}
