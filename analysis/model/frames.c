#include "analysis/model/frames.h"

#include <string.h>

#include "base/text.h"

struct frame_style frame_style_for(enum measure_kind kind, bool native, bool collapse)
{
    return (struct frame_style){native, kind != MEASURE_CPU && kind != MEASURE_WALL, collapse};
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

static const struct location *location_of(const struct profile *profile, uint32_t stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

static const struct line *leaf_line(const struct profile *profile, uint32_t stack)
{
    return &profile->lines.items[location_of(profile, stack)->first_line];
}

bool stack_frames(const struct profile *profile, struct frame_style style, uint32_t stack,
                  frame_list *frames)
{
    frames->count = 0;
    stack = stack_cut(profile, style, stack);
    for (uint32_t at = stack; at; at = profile->stacks.items[at].parent) {
        const struct line *line = leaf_line(profile, at);
        for (uint32_t i = 0; i < location_of(profile, at)->line_count; i++, line++) {
            bool repeats = style.collapse && frames->count &&
                           frames->items[frames->count - 1]->function == line->function;
            if (!repeats && frame_is_shown(profile, style, line) && !ARRAY_PUSH(frames, line))
                return false;
        }
    }
    for (size_t i = 0; i < frames->count / 2; i++) {
        const struct line *leafward = frames->items[i];
        frames->items[i] = frames->items[frames->count - 1 - i];
        frames->items[frames->count - 1 - i] = leafward;
    }
    return frames->count || ARRAY_PUSH(frames, leaf_line(profile, stack));
}

/* Every stack has these, so they explain nothing. Nor does the main of a stripped program. */
static bool is_startup(const struct function *function)
{
    return strcmp(function->name, "_start") == 0 || starts_with(function->name, "__libc_start_") ||
           (!*function->file && strcmp(function->name, "main") == 0);
}

static bool is_own_code(const struct profile *profile, const struct line *line)
{
    const struct function *function = &profile->functions.items[line->function];
    return !(function->roles & (ROLE_LIBRARY | ROLE_UNNAMED | ROLE_MARKER | ROLE_PLUMBING)) &&
           !starts_with(function->file, "/usr/include/") && !is_startup(function);
}

struct site stack_site(const struct profile *profile, struct frame_style style, uint32_t stack)
{
    const uint32_t nameless = ROLE_UNNAMED | ROLE_MARKER | ROLE_COLLECTOR;
    struct site site = {0};
    stack = stack_cut(profile, style, stack);
    for (uint32_t at = stack; at; at = profile->stacks.items[at].parent) {
        const struct line *line = leaf_line(profile, at);
        for (uint32_t i = 0; i < location_of(profile, at)->line_count; i++, line++) {
            if (!frame_is_shown(profile, style, line))
                continue;
            if (is_own_code(profile, line))
                return site.leaf ? (struct site){site.leaf, line} : (struct site){line, NULL};
            /* Failing own code, a nameless leaf gets its nearest named caller. */
            if (site.leaf && !site.caller && (roles_of(profile, site.leaf) & nameless) &&
                !(roles_of(profile, line) & nameless) &&
                !is_startup(&profile->functions.items[line->function]))
                site.caller = line;
            site.leaf = site.leaf ? site.leaf : line;
        }
    }
    site.leaf = site.leaf ? site.leaf : leaf_line(profile, stack);
    return site;
}
