/* A stack as reports show it: inlined functions spelled out, and machinery left out. */
#ifndef ANALYSIS_MODEL_FRAMES_H
#define ANALYSIS_MODEL_FRAMES_H

#include "analysis/model/profile.h"

struct frame_style {
    bool native;        /* show a language's plumbing and the collector's unnamed code */
    bool cut_collector; /* end at the collector's caller, as suits allocations */
    bool collapse;      /* show consecutive frames of one function once */
};

typedef ARRAY(const struct line *) frame_list;

/* The style that suits a measure, given the user's choices. */
struct frame_style frame_style_for(enum measure_kind kind, bool native, bool collapse);

bool frame_is_shown(const struct profile *profile, struct frame_style style,
                    const struct line *line);
/* The stack without the frames that `cut_collector` removes. */
uint32_t stack_cut(const struct profile *profile, struct frame_style style, uint32_t stack);
/* Replaces `frames` with the stack's, root first. One that would be empty keeps its leaf. */
bool stack_frames(const struct profile *profile, struct frame_style style, uint32_t stack,
                  frame_list *frames);

/* The function that a person would blame for a stack. */
struct site {
    const struct line *leaf;
    /* The nearest named caller in the user's own code, when the leaf is not that; else NULL. */
    const struct line *caller;
};

struct site stack_site(const struct profile *profile, struct frame_style style, uint32_t stack);

/* Where the user's own code is, as far as it was found. */
static inline const struct line *site_own_line(struct site site)
{
    return site.caller ? site.caller : site.leaf;
}

/* Equal for sites that name the same functions. */
static inline uint64_t site_functions(struct site site)
{
    return map_pair(site.leaf->function, site.caller ? site.caller->function : 0);
}

#endif
