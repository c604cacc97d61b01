#include "recorder/image/recent_stacks.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"

enum {
    SLOT_COUNT = 2048,
    MOST_FRAMES = 61 /* deeper stacks are recursions, which seldom repeat whole */
};

struct recent_stack {
    uint64_t root;
    uint32_t flags, depth;
    uint32_t id;
    uint64_t frames[MOST_FRAMES];
};

uint32_t *recent_stacks_id(struct recent_stacks *recent, const struct sample_head *head)
{
    if (!recent->slots)
        recent->slots = calloc(SLOT_COUNT, sizeof *recent->slots);
    if (!recent->slots || head->depth > MOST_FRAMES)
        return NULL;
    const uint64_t *frames = (const uint64_t *)(head + 1);
    size_t frames_bytes = head->depth * sizeof *frames;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < head->depth; i++)
        hash = 9 * hash + frames[i];
    struct recent_stack *stack = &recent->slots[mix_bits(hash) % SLOT_COUNT];
    if (stack->depth != head->depth || stack->root != head->root || stack->flags != head->flags ||
        memcmp(stack->frames, frames, frames_bytes) != 0) {
        stack->root = head->root;
        stack->flags = head->flags;
        stack->depth = head->depth;
        stack->id = 0;
        memcpy(stack->frames, frames, frames_bytes);
    }
    return &stack->id;
}

void recent_stacks_free(struct recent_stacks *recent)
{
    free(recent->slots);
    recent->slots = NULL;
}
