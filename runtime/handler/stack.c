#include "runtime/handler/stack.h"

#include <string.h>
#include <sys/mman.h>

#include "include/rtprof/plugin.h"
#include "runtime/handler/state.h"

uint32_t workspace_open(struct workspace *workspace, struct stack *stack)
{
    uint64_t *grown = workspace->grown;
    uint64_t *words = grown ? grown + 1 : workspace->first;
    size_t capacity = grown ? *grown : FIRST_CAPACITY;
    *stack = (struct stack){.frames = words,
                            .positions = words + 2 * capacity,
                            .spare = words + 4 * capacity,
                            .depth = workspace->last_depth};
    return (uint32_t)capacity;
}

static size_t grown_bytes(size_t capacity)
{
    return (1 + WORKSPACE_WORDS(capacity)) * sizeof(uint64_t);
}

bool workspace_grow(struct workspace *workspace, bool is_in_use)
{
    uint64_t *old = workspace->grown;
    size_t old_capacity = old ? *old : FIRST_CAPACITY;
    size_t capacity = min_u64(4 * old_capacity, RTPROF_MAX_WALK);
    uint64_t *grown = capacity > old_capacity ? agent_map(grown_bytes(capacity)) : NULL;
    if (!grown)
        return false;
    *grown = capacity;
    workspace->last_depth = 0;
    workspace->grown = grown;
    if (old && !is_in_use)
        munmap(old, grown_bytes(old_capacity));
    return true;
}

void stack_drop_leaves(struct stack *stack, uint32_t count)
{
    stack->depth -= count;
    memmove(stack->frames, stack->frames + count, stack->depth * sizeof *stack->frames);
    memmove(stack->positions, stack->positions + count, stack->depth * sizeof *stack->positions);
}
