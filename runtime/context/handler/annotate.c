#include "runtime/context/handler/annotate.h"

#include <string.h>

#include "base/array.h"
#include "runtime/context/handler/context.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/sample.h"

enum {
    /* A function that aligns its stack leaves a gap above its frame address. */
    LARGEST_GAP_BYTES = 512,
    NOWHERE = UINT32_MAX,
};

struct thread_slot context_slot = {.bytes = sizeof(struct thread_context *)};

static bool is_native(const struct stack *stack, uint32_t index)
{
    return FRAME_KIND(stack->frames[index]) == FRAME_NATIVE;
}

/* The index of the frame that called the annotation's function. That may be the stack's depth. */
static uint32_t find_caller(const struct stack *stack, const struct annotation *annotation,
                            const struct cut *cut)
{
    /* The profiler's own frames are not in the stack, so then only the position can be checked. */
    bool is_ours = module_map_is_hidden(annotation->return_address);
    /* A recursion may have many annotations and a great many frames. Positions rise along one
     * stack; a signal's stack that lies above the thread's breaks their order. */
    bool is_sorted = stack->depth && stack->positions[0] <= stack->positions[stack->depth - 1];
    size_t first;
    PARTITION_POINT(first, is_sorted ? stack->depth : 0,
                    stack->positions[first] <= annotation->frame);
    for (uint32_t i = (uint32_t)first; i < stack->depth; i++) {
        uintptr_t position = stack->positions[i];
        if (!is_native(stack, i) || position <= annotation->frame)
            continue;
        if (is_ours || (stack->frames[i] == annotation->return_address - 1 &&
                        position - annotation->frame <= LARGEST_GAP_BYTES))
            return i;
        if (is_sorted && position - annotation->frame > LARGEST_GAP_BYTES)
            break;
    }
    return is_ours && stack_is_whole(stack) && annotation->frame < cut->position ? stack->depth
                                                                                 : NOWHERE;
}

/* The index that the annotation's frame will have. An inner one is put in later, and goes below. */
static uint32_t find_place(const struct stack *stack, const struct annotation *annotation,
                           const struct cut *cut)
{
    uint32_t place = find_caller(stack, annotation, cut);
    if (place == NOWHERE)
        return NOWHERE;
    while (place && stack->positions[place - 1] > annotation->frame)
        place--;
    if (annotation->site) {
        while (place && !is_native(stack, place - 1))
            place--;
        if (!place--)
            return NOWHERE;
        while (place && stack->positions[place - 1] == stack->positions[place] &&
               FRAME_KIND(stack->frames[place - 1]) == FRAME_NAMED)
            place--;
    }
    return place;
}

static void insert(struct stack *stack, uint32_t max_depth, uint32_t place,
                   const struct annotation *annotation)
{
    uintptr_t position = annotation->site ? stack->positions[place] : annotation->frame;
    if (stack->depth >= max_depth) {
        stack->flags |= SAMPLE_CAPPED;
        if (place == stack->depth)
            return;
        stack->depth--;
    }
    size_t moved = stack->depth++ - place;
    memmove(stack->frames + place + 1, stack->frames + place, moved * sizeof *stack->frames);
    memmove(stack->positions + place + 1, stack->positions + place,
            moved * sizeof *stack->positions);
    stack->frames[place] = FRAME(FRAME_NAMED, annotation->name);
    stack->positions[place] = position;
}

void annotations_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                          struct stack *stack)
{
    const struct thread_context *context = *context_of(sample->thread);
    if (!context || context->tid != sample->thread->tid)
        return;
    for (uint32_t i = 0, count = context->annotation_count; i < count; i++) {
        struct annotation annotation = context->annotations[i];
        uint32_t place = annotation.name ? find_place(stack, &annotation, cut) : NOWHERE;
        if (place != NOWHERE)
            insert(stack, max_depth, place, &annotation);
    }
}
