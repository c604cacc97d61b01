/* A stack as reports show it: inlined functions spelled out, and machinery left out. */
#ifndef ANALYSIS_MODEL_FRAMES_H
#define ANALYSIS_MODEL_FRAMES_H

#include "analysis/model/profile.h"

struct frame_style {
    bool native;        /* show a language's plumbing and the collector's unnamed code */
    bool cut_collector; /* end at the collector's caller, as suits allocations */
    bool collapse;      /* show a function or a cycle that repeats itself once */
    bool cut_at_site;   /* in call trees: end at the function that is blamed (sites.h) */
};

enum {
    LONGEST_CYCLE = 32
};

typedef ARRAY(const struct line *) frame_list;

/* The style that suits a measure, given the user's choices. */
struct frame_style frame_style_for(enum measure_kind kind, bool native, bool collapse);

bool frame_is_shown(const struct profile *profile, struct frame_style style,
                    const struct line *line);
/* The stack without the frames that `cut_collector` removes. */
uint32_t stack_cut(const struct profile *profile, struct frame_style style, uint32_t stack);
/* The length of the cycle, if the end of a path repeats what comes just before it; else 0. The
 * functions are leaf first, and 2 * LONGEST_CYCLE of them are enough. */
size_t repeated_cycle(const uint32_t *functions, size_t count);
/* Replaces `frames` with the stack's, root first. One that would be empty keeps its leaf. */
bool stack_frames(const struct profile *profile, struct frame_style style, uint32_t stack,
                  frame_list *frames);

/* Walks the frames that a style shows, from the leaf. */
struct frame_walk {
    const struct profile *profile;
    struct frame_style style;
    uint32_t stack, lines_done;
};

struct frame_walk frame_walk_start(const struct profile *profile, struct frame_style style,
                                   uint32_t stack);
/* NULL after the root. */
const struct line *frame_walk_next(struct frame_walk *walk);
/* The frame that stands for a stack of which none is shown. */
const struct line *stack_leaf(const struct profile *profile, struct frame_style style,
                              uint32_t stack);

#endif
