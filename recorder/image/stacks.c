#include "recorder/image/stacks.h"

#include "base/common.h"
#include "recorder/image/frames.h"
#include "symbols/languages/guile_compiling.h"

static struct source_line function_of(struct image *image, uint64_t frame)
{
    return catalog_function_at(&image->recorder->catalog, image_place(image, frame));
}

/* Returns the frame to put before the outermost one, or 0. A thread that the collector started
 * loses the collector's frames instead, by a smaller `*depth`. */
static uint64_t find_root(struct image *image, const struct sample_head *head,
                          const uint64_t *frames, uint32_t *depth)
{
    bool is_whole = *depth && !(head->flags & SAMPLE_FAILED) && !lacks_root_end(frames, *depth);
    if (is_whole) {
        uint32_t kept = *depth;
        while (kept && image_frame_has_roles(image, frames[kept - 1], ROLE_COLLECTOR))
            kept--;
        if (kept && kept < *depth) {
            *depth = kept;
            return 0;
        }
    }
    if (!head->root || (is_whole && function_of(image, head->root).function ==
                                        function_of(image, frames[*depth - 1]).function))
        return 0;
    return frame_of_function(head->root);
}

/* A way down the tree of stacks, which follows the thread's previous one for as long as it can. */
struct descent {
    struct image *image;
    struct stack_step *first, *next, *shared_end;
};

static uint32_t stack_reached(const struct descent *descent)
{
    return descent->next > descent->first ? descent->next[-1].stack : 0;
}

static struct stack_step take_step(struct image *image, struct stack_step from, uint64_t frame)
{
    static const struct source_line compiler = {.function = AUTO_COMPILATION, .roles = ROLE_MARKER};
    struct catalog *catalog = &image->recorder->catalog;
    uint32_t place = image_place(image, frame);
    struct stack_step step = {frame, from.stack, from.outer_stack, from.compiling};
    if (image_frame_has_roles(image, frame, ROLE_LANGUAGE)) {
        struct source_line function = catalog_function_at(catalog, place);
        step.compiling = (uint8_t)compiling_after(from.compiling, &function);
    }
    if (step.compiling < COMPILING)
        step.stack = step.outer_stack = catalog_write_stack(catalog, from.outer_stack, place);
    else if (from.compiling < COMPILING)
        step.stack =
            catalog_write_stack(catalog, from.stack, catalog_place(catalog, 0, 0, &compiler, 1));
    return step;
}

static inline void descend(struct descent *descent, uint64_t frame)
{
    if (descent->next >= descent->shared_end || descent->next->frame != frame) {
        bool is_root = descent->next == descent->first;
        *descent->next =
            take_step(descent->image, is_root ? (struct stack_step){0} : descent->next[-1], frame);
        descent->shared_end = descent->first;
    }
    descent->next++;
}

static enum frame_marker phase_of(const struct sample_head *head)
{
    if (head->flags & SAMPLE_IN_MARK)
        return MARKER_GC_MARK;
    return head->flags & SAMPLE_IN_SWEEP ? MARKER_GC_SWEEP : MARKER_GC_ALLOCATE;
}

uint32_t image_stack(struct image *image, struct image_thread *thread,
                     const struct sample_head *head, const uint64_t *frames, bool is_time_sample)
{
    const size_t most_added_frames = 3;
    uint32_t depth = head->depth;
    uint64_t root = find_root(image, head, frames, &depth);
    if (!catalog_check(&image->recorder->catalog,
                       ARRAY_RESERVE(&thread->previous, depth + most_added_frames)))
        return 0;
    struct stack_step *steps = thread->previous.items;
    struct descent descent = {image, steps, steps, steps + thread->previous.count};
    if (root)
        descend(&descent, root);
    if ((head->flags & SAMPLE_FAILED) || (!root && !depth))
        descend(&descent, FRAME(FRAME_MARKER, MARKER_UNWIND_FAILED));
    for (const uint64_t *frame = frames + depth; frame > frames;)
        descend(&descent, *--frame);
    if (head->flags & SAMPLE_OF_MARKER)
        descend(&descent, FRAME(FRAME_MARKER, MARKER_GC_MARKER));
    else if (is_time_sample && (head->flags & SAMPLE_IN_PROFILER))
        descend(&descent, FRAME(FRAME_MARKER, MARKER_PROFILER));
    else if (is_time_sample && depth &&
             image_frame_has_roles(image, frames[0], ROLE_COLLECTOR | ROLE_UNNAMED))
        descend(&descent, FRAME(FRAME_MARKER, phase_of(head)));
    thread->previous.count = (size_t)(descent.next - steps);
    return stack_reached(&descent);
}
