/* A thread's open calls, and how each event changes them.
 *
 * Exits get skipped, by longjmp, exceptions and continuations, so every frame remembers where it is
 * on the real stack, and an event closes the frames that cannot be there any more. Native frames
 * and a runtime's have positions on different stacks. Each inherits the other kind from its caller,
 * so one comparison with the top frame settles the usual case. */
#ifndef STATPROF_CALLS_SHADOW_STACK_H
#define STATPROF_CALLS_SHADOW_STACK_H

#include "statprof/calls/table.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum call_event_kind {
    NATIVE_ENTRY,
    NATIVE_EXIT,
    RUNTIME_ENTRY,
    RUNTIME_EXIT,
    RUNTIME_UNWIND,
};

struct call_event {
    enum call_event_kind kind;
    uintptr_t function; /* an address, or a struct callee */
    uintptr_t position; /* a runtime's; for a native entry, the caller's stack pointer */
    uintptr_t sp;       /* of the code that reports the event */
    /* The return addresses of the native function and of the hook. Inlined functions share the
     * first, and an exit hook that was reached by a jump has the two equal. */
    uintptr_t return_address, hook_address;
};

struct call_frame {
    _Alignas(64) uintptr_t function;
    uintptr_t native_position, runtime_position;
    uintptr_t return_address;
    uintptr_t hook_address; /* 0 in a runtime's frame */
    /* For the counter. */
    uint32_t node;                    /* the nearest counted call, from this one outwards */
    struct shared_pair *pair;         /* NULL when this one is not counted */
    struct counted_function *counted; /* the node's; only with a pair */
};

/* Frame 0 is the root, which no event closes. */
struct shadow_stack {
    struct region memory;
    struct call_frame *top, *last; /* the innermost, and the last that has room */
    /* A signal stack may lie above the frames that its handler interrupted, which upsets the order
     * of positions. Then this is the depth of the handler's frame, and the low end of that stack.
     */
    uint32_t handler_depth;
    uintptr_t handler_floor;
};

/* Frames above `top` are over. Those above `last_reported` are so without notice. */
struct closing {
    const struct call_frame *top, *last_reported;
};

bool shadow_stack_reset(struct shadow_stack *stack);
/* The frames may move. */
bool shadow_stack_grow(struct shadow_stack *stack);

/* The low end of the signal stack if the thread is on it, or else 0. */
uintptr_t signal_stack_floor(void);

/* The general cases of shadow_stack_closing. */
struct closing closing_at_native_entry(const struct shadow_stack *stack, struct call_event event);
struct closing closing_at_native_exit(const struct shadow_stack *stack, struct call_event event);
struct closing closing_after_handler(struct shadow_stack *stack, struct call_event event);

/* Whether an event at `sp` interrupts the one that began at `busy_sp`. If not, that one was left by
 * a longjmp out of a signal handler. */
bool event_is_nested(uintptr_t sp, uintptr_t busy_sp);

ALWAYS_INLINE bool event_is_entry(const struct call_event *event)
{
    return event->kind == NATIVE_ENTRY || event->kind == RUNTIME_ENTRY;
}

ALWAYS_INLINE struct call_frame *shadow_root(const struct shadow_stack *stack)
{
    return stack->memory.start;
}

ALWAYS_INLINE uint32_t shadow_depth(const struct shadow_stack *stack,
                                    const struct call_frame *frame)
{
    return (uint32_t)(frame - shadow_root(stack));
}

ALWAYS_INLINE bool frame_is_native(const struct call_frame *frame)
{
    return frame->hook_address != 0;
}

/* A frame at a native entry's own position is either a function that the entry is inlined into, or
 * left over from an earlier call. Then it returns elsewhere, or has passed this very hook. */
ALWAYS_INLINE bool is_left_over(const struct call_frame *frame, const struct call_event *event)
{
    return frame->return_address != event->return_address ||
           frame->hook_address == event->hook_address;
}

ALWAYS_INLINE bool is_inlined_into(const struct call_frame *top, const struct call_event *event)
{
    const struct call_frame *frame = top;
    for (; frame->native_position == event->position; frame--)
        if (is_left_over(frame, event))
            return false;
    return frame != top;
}

/* Whether a native exit is that of the top frame. One that jumps to its hook has given up its frame
 * first, so the stack pointer is its caller's again. */
ALWAYS_INLINE bool is_plain_exit(const struct call_frame *top, const struct call_event *event)
{
    if (top->function != event->function)
        return false;
    if (event->return_address != event->hook_address)
        return top->native_position > event->sp;
    return top->native_position == event->sp && top[-1].native_position != event->sp;
}

ALWAYS_INLINE struct closing closing_in_runtime(const struct shadow_stack *stack,
                                                const struct call_event *event)
{
    const struct call_frame *top = stack->top;
    uintptr_t position = event->position;
    if (!position && event->kind != RUNTIME_UNWIND)
        position = top->runtime_position + (event->kind == RUNTIME_ENTRY);
    while (top != shadow_root(stack) && top->runtime_position > position)
        top--;
    if (event->kind == RUNTIME_UNWIND || !position)
        return (struct closing){top, top};
    const struct call_frame *innermost = top;
    while (top != shadow_root(stack) && top->runtime_position == position)
        top--;
    return (struct closing){top, top + (top < innermost)};
}

ALWAYS_INLINE struct closing closing_on_one_stack(const struct shadow_stack *stack,
                                                  const struct call_event *event)
{
    const struct call_frame *top = stack->top;
    if (event->kind == NATIVE_ENTRY)
        return top->native_position > event->position ? (struct closing){top, top}
                                                      : closing_at_native_entry(stack, *event);
    if (event->kind != NATIVE_EXIT)
        return closing_in_runtime(stack, event);
    if (top != shadow_root(stack) && is_plain_exit(top, event))
        return (struct closing){top - 1, top};
    return closing_at_native_exit(stack, *event);
}

/* The frames that an event ends. The caller takes them off. */
ALWAYS_INLINE struct closing shadow_stack_closing(struct shadow_stack *stack,
                                                  const struct call_event *event)
{
    return stack->handler_depth ? closing_after_handler(stack, *event)
                                : closing_on_one_stack(stack, event);
}

/* The frame of an entry, but for the counter's part. `caller` is the top, and not the last. */
ALWAYS_INLINE struct call_frame *shadow_stack_append(struct shadow_stack *stack,
                                                     struct call_frame *caller,
                                                     const struct call_event *event)
{
    struct call_frame *frame = caller + 1;
    bool is_native = event->kind == NATIVE_ENTRY;
    frame->function = event->function;
    frame->native_position = is_native ? event->position : caller->native_position;
    frame->runtime_position = is_native         ? caller->runtime_position
                              : event->position ? event->position
                                                : caller->runtime_position + 1;
    frame->return_address = is_native ? event->return_address : caller->return_address;
    frame->hook_address = event->hook_address;
    stack->top = frame;
    return frame;
}

/* The same in general, for a call that is not counted yet. NULL when memory ran out. */
ALWAYS_INLINE struct call_frame *shadow_stack_push(struct shadow_stack *stack,
                                                   const struct call_event *event)
{
    if (stack->top == stack->last && !shadow_stack_grow(stack))
        return NULL;
    struct call_frame *frame = shadow_stack_append(stack, stack->top, event);
    frame->node = frame[-1].node;
    frame->pair = NULL;
    if (frame->native_position > frame[-1].native_position) {
        stack->handler_depth = shadow_depth(stack, frame);
        stack->handler_floor = signal_stack_floor();
    }
    return frame;
}

#endif
