#include "statprof/calls/shadow_stack.h"

#include <signal.h>

bool shadow_stack_reset(struct shadow_stack *stack)
{
    stack->top = stack->handler_frame = 0;
    region_free(&stack->memory);
    if (!region_grow(&stack->memory))
        return false;
    shadow_frame(stack, 0)->native_position = UINTPTR_MAX;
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
static uint32_t top_without_deeper(const struct shadow_stack *stack, uintptr_t position)
{
    uint32_t top = stack->top;
    if (shadow_frame(stack, top)->native_position >= position)
        return top;
    uintptr_t floor = signal_stack_floor();
    while (shadow_frame(stack, top)->native_position < position &&
           shadow_frame(stack, top)->native_position >= floor)
        top--;
    return top;
}

struct closing closing_at_native_entry(const struct shadow_stack *stack, struct call_event event)
{
    uint32_t top = top_without_deeper(stack, event.position);
    for (uint32_t i = top; shadow_frame(stack, i)->native_position == event.position; i--)
        if (is_left_over(shadow_frame(stack, i), &event))
            top = i - 1;
    return (struct closing){top, top};
}

/* For an exit that jumped to its hook. */
static uint32_t find_departed(const struct shadow_stack *stack, const struct call_event *event)
{
    uint32_t found = 0;
    for (uint32_t i = stack->top; shadow_frame(stack, i)->native_position <= event->sp; i--) {
        const struct call_frame *frame = shadow_frame(stack, i);
        if (frame->function == event->function)
            found = i;
        if (frame->native_position == event->sp && frame[-1].native_position != event->sp)
            break;
    }
    return found;
}

static uint32_t find_present(const struct shadow_stack *stack, const struct call_event *event)
{
    uint32_t i = stack->top;
    while (i && (shadow_frame(stack, i)->function != event->function ||
                 shadow_frame(stack, i)->native_position <= event->sp))
        i--;
    return i;
}

struct closing closing_at_native_exit(const struct shadow_stack *stack, struct call_event event)
{
    uint32_t found = event.return_address == event.hook_address ? find_departed(stack, &event)
                                                                : find_present(stack, &event);
    if (found)
        return (struct closing){found - 1, found};
    /* It was entered before anyone listened. */
    uint32_t top = top_without_deeper(stack, event.sp + 1);
    return (struct closing){top, top};
}

/* An event below the signal stack shows that the handler has returned, or jumped out. */
struct closing closing_after_handler(struct shadow_stack *stack, struct call_event event)
{
    struct shadow_stack rest = *stack;
    if (event.sp < stack->handler_floor && stack->top >= stack->handler_frame)
        rest.top = stack->handler_frame - 1;
    if (rest.top < stack->handler_frame)
        stack->handler_frame = 0;
    return closing_on_one_stack(&rest, &event);
}
