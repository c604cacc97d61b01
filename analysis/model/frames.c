#include "analysis/model/frames.h"

#include <string.h>

#include "base/common.h"

struct frame_style frame_style_for(enum measure_kind kind, bool native, bool collapse)
{
    return (struct frame_style){.native = native,
                                .cut_collector = kind != MEASURE_CPU && kind != MEASURE_WALL,
                                .collapse = collapse};
}

static uint32_t roles_of(const struct profile *profile, const struct line *line)
{
    return profile->functions.items[line->function].roles;
}

bool frame_is_shown(const struct profile *profile, struct frame_style style,
                    const struct line *line)
{
    const uint32_t unnamed_collector = ROLE_UNNAMED | ROLE_COLLECTOR;
    uint32_t roles = roles_of(profile, line);
    if (profile->functions.items[line->function].is_hidden)
        return false;
    if (style.native)
        return !(roles & ROLE_PHASE);
    return !(roles & ROLE_PLUMBING) && (roles & unnamed_collector) != unnamed_collector;
}

uint32_t stack_cut(const struct profile *profile, struct frame_style style, uint32_t stack)
{
    for (; style.cut_collector; stack = profile->stacks.items[stack].parent) {
        const struct stack_node *node = &profile->stacks.items[stack];
        if (!node->parent ||
            !(roles_of(profile, location_outermost(profile, node->location)) & ROLE_COLLECTOR))
            break;
    }
    return stack;
}

struct frame_walk frame_walk_start(const struct profile *profile, struct frame_style style,
                                   uint32_t stack)
{
    return (struct frame_walk){profile, style, stack_cut(profile, style, stack), 0};
}

const struct line *frame_walk_next(struct frame_walk *walk)
{
    const struct profile *profile = walk->profile;
    while (walk->stack) {
        const struct stack_node *node = &profile->stacks.items[walk->stack];
        const struct location *location = &profile->locations.items[node->location];
        const struct line *line = &profile->lines.items[location->first_line + walk->lines_done++];
        if (walk->lines_done == location->line_count) {
            walk->stack = node->parent;
            walk->lines_done = 0;
        }
        if (frame_is_shown(profile, walk->style, line))
            return line;
    }
    return NULL;
}

const struct line *stack_leaf(const struct profile *profile, struct frame_style style,
                              uint32_t stack)
{
    uint32_t location = profile->stacks.items[stack_cut(profile, style, stack)].location;
    return &profile->lines.items[profile->locations.items[location].first_line];
}

size_t repeated_cycle(const uint32_t *functions, size_t count)
{
    for (size_t length = 1; length <= LONGEST_CYCLE && 2 * length <= count; length++)
        if (functions[0] == functions[length] &&
            memcmp(functions, functions + length, length * sizeof *functions) == 0)
            return length;
    return 0;
}

/* Of two turns of a cycle the inner one stays, which has the lines that lead on to the leaf. */
static void collapse_frames(frame_list *frames)
{
    size_t kept = 0;
    ARRAY_EACH(frame, frames) {
        uint32_t recent[2 * LONGEST_CYCLE];
        frames->items[kept++] = *frame;
        size_t count = min_u64(kept, COUNT_OF(recent));
        for (size_t i = 0; i < count; i++)
            recent[i] = frames->items[kept - 1 - i]->function;
        size_t length = repeated_cycle(recent, count);
        kept -= length;
        for (size_t i = kept - length; i < kept; i++)
            frames->items[i] = frames->items[i + length];
    }
    frames->count = kept;
}

bool stack_frames(const struct profile *profile, struct frame_style style, uint32_t stack,
                  frame_list *frames)
{
    struct frame_walk walk = frame_walk_start(profile, style, stack);
    frames->count = 0;
    for (const struct line *line; (line = frame_walk_next(&walk));)
        if (!ARRAY_PUSH(frames, line))
            return false;
    for (size_t i = 0; i < frames->count / 2; i++) {
        const struct line *leafward = frames->items[i];
        frames->items[i] = frames->items[frames->count - 1 - i];
        frames->items[frames->count - 1 - i] = leafward;
    }
    if (style.collapse)
        collapse_frames(frames);
    return frames->count || ARRAY_PUSH(frames, stack_leaf(profile, style, stack));
}
