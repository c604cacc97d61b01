/* A stack is a path of calls. Folding erases each loop of that path which holds no call that is not
 * elsewhere on it. So every function, line and call keeps its cumulative cost, and neighbours in
 * the result are still caller and callee, however irregular the recursion is. */
#include "runtime/handler/fold.h"

#include <string.h>

#include "base/common.h"
#include "protocol/plugin_messages.h"

enum {
    MAX_SLOTS = 4096,
    MAX_PROBES = 16,
};

struct known_call {
    uint64_t key;
    uint64_t index; /* where it was last put in the folded stack */
};

struct calls {
    struct known_call *slots;
    size_t mask;
};

/* An interpreter's frames are the same for every procedure, and reports hide them. So a call is
 * also known by the language's frame below it. */
static uint64_t key_of(uint64_t caller, uint64_t callee, uint64_t procedure)
{
    return mix_bits(caller + callee * UINT64_C(0x9e3779b97f4a7c15) +
                    procedure * UINT64_C(0xc2b2ae3d27d4eb4f)) |
           1;
}

/* The call's slot. In a crowded table it may be another's, and the call then counts as new. */
static struct known_call *slot_for(const struct calls *calls, uint64_t key)
{
    size_t index = key >> 32 & calls->mask;
    for (int probe = 0;
         probe < MAX_PROBES && calls->slots[index].key != key && calls->slots[index].key; probe++)
        index = (index + 1) & calls->mask;
    return &calls->slots[index];
}

static void fold(struct stack *stack, const struct calls *calls)
{
    uint64_t *frames = stack->frames, *keys = stack->positions;
    uint64_t callee = 0, procedure = 0;
    size_t length = 0, last_new = 0;
    for (size_t i = 0, depth = stack->depth; i < depth; i++) {
        uint64_t frame = frames[i];
        uint64_t key = key_of(frame, callee, procedure);
        struct known_call *call = slot_for(calls, key);
        if (call->key != key)
            last_new = length;
        else if (call->index >= last_new && call->index < length && keys[call->index] == key)
            length = call->index;
        *call = (struct known_call){key, length};
        /* Most deep stacks are one function that calls itself. */
        while (frame == callee && i + 1 < depth && frames[i + 1] == frame)
            i++;
        frames[length] = callee = frame;
        keys[length++] = key;
        if (FRAME_KIND(frame) == FRAME_NAMED || FRAME_KIND(frame) == FRAME_CODE)
            procedure = frame;
    }
    stack->depth = (uint32_t)length;
}

static void cut_middle(struct stack *stack, uint32_t max_depth)
{
    uint32_t outer = max_depth / 2, inner = max_depth - outer;
    memmove(stack->frames + inner + 1, stack->frames + stack->depth - outer,
            outer * sizeof *stack->frames);
    stack->frames[inner] = FRAME(FRAME_MARKER, MARKER_TRUNCATED);
    stack->depth = max_depth + 1;
    stack->flags |= SAMPLE_CAPPED;
}

void stack_shorten(struct stack *stack, uint32_t max_depth, uint32_t capacity)
{
    if (stack->depth <= max_depth)
        return;
    size_t slots = min_u64(capacity, MAX_SLOTS);
    fold(stack,
         &(struct calls){memset(stack->spare, 0, slots * sizeof(struct known_call)), slots - 1});
    if (stack->depth > max_depth)
        cut_middle(stack, max_depth);
}
