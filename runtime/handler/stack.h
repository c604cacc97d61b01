/* A captured stack, and the memory in which it is put together. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_STACK_H
#define RUNTIME_HANDLER_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/messages.h"

/* Leaf first. */
struct stack {
    uint64_t *frames;
    uintptr_t *positions; /* each frame's stack pointer */
    void *spare;          /* for one step of the capture at a time; see struct workspace */
    uint32_t depth;
    uint32_t flags;     /* enum sample_flag */
    uint32_t labels;    /* the thread's, and what plugins have added */
    uint32_t fold_from; /* with more frames than this, it will be folded */
    bool is_root_end;   /* only the outermost frames of a stack that is too deep to walk */
};

enum {
    FIRST_CAPACITY = 256,
    MAX_HIDDEN_FRAMES = 256, /* of ours in one stack */
};

/* Frames and positions have twice the capacity, so that a language's frames fit between the native
 * ones. The spare room is two words a frame, hidden ones included. */
#define WORKSPACE_WORDS(capacity)                                                                  \
    (4 * (size_t)(capacity) + 2 * ((size_t)(capacity) + MAX_HIDDEN_FRAMES))

/* It starts small and grows with the deepest stack, so it stays in proportion to the thread's. */
struct workspace {
    uint64_t *_Atomic grown; /* its capacity, and then its words; NULL while `first` will do */
    uint32_t last_depth;     /* of the stack that is still in it */
    uint64_t first[WORKSPACE_WORDS(FIRST_CAPACITY)];
};

/* Makes `stack` the one in the workspace, and returns its capacity. */
uint32_t workspace_open(struct workspace *workspace, struct stack *stack);
/* False at RTPROF_MAX_WALK, or when memory ran out. `is_in_use` by a capture that was interrupted,
 * which keeps the old memory. */
bool workspace_grow(struct workspace *workspace, bool is_in_use);

/* Whether it reaches the root or the cut. */
static inline bool stack_is_whole(const struct stack *stack)
{
    return !(stack->flags & (SAMPLE_FAILED | SAMPLE_CAPPED));
}

void stack_drop_leaves(struct stack *stack, uint32_t count);

#endif
