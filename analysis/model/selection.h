/* Decides which samples a report is about. */
#ifndef ANALYSIS_MODEL_SELECTION_H
#define ANALYSIS_MODEL_SELECTION_H

#include "analysis/model/profile.h"
#include "base/pattern.h"

typedef ARRAY(struct pattern) pattern_list;

/* Which samples to load, and how much detail. Zeroed, it loads them all. */
struct selection {
    struct pattern thread, process; /* match the name or command, or equal the id */
    struct pattern focus, ignore;   /* match any function of the stack */
    struct pattern type;            /* of objects; samples need `named` to have matched it */
    pattern_list own, hide;         /* match a function, its source or its module */
    ARRAY(struct label) labels;     /* all must be there; "cpu" is the processor */
    uint64_t from_ns, to_ns;        /* since the start of each file; to_ns 0 is the end */
    const struct profile *named;    /* see selection_needs_names */
    bool at_peak;
    bool keeps_first_snapshot;
    bool keep_cpu;
    bool keep_events;
    unsigned wanted_parts; /* a bit for each profile_part that is costly and is needed */
    /* If set, may give each location other lines as it is loaded. False when memory ran out. */
    bool (*rename)(void *renamer, struct profile *profile, uint32_t location);
    void *renamer;
};

enum stack_match {
    MATCHES_FOCUS = 1,
    MATCHES_IGNORE = 2,
};

/* A set of enum stack_match. A stack's is the union of its functions'. */
unsigned selection_match_function(const struct selection *selection,
                                  const struct function *function);
/* Whether the names that functions got after loading match otherwise than those that were recorded.
 * Then the files must be loaded again, with `named` set. */
bool selection_needs_names(const struct selection *selection, const struct profile *profile);
bool selection_has_stack(const struct selection *selection, unsigned matches);
bool selection_has_process(const struct selection *selection, const struct profile *profile,
                           uint32_t process);
bool selection_has_thread(const struct selection *selection, const struct profile *profile,
                          uint32_t thread);
bool selection_has_labels(const struct selection *selection, const struct context *context);
bool selection_has_type(const struct selection *selection, uint32_t stack, uint32_t context);
bool selection_has_time(const struct selection *selection, uint64_t time_ns);

static inline bool selects_by_stack(const struct selection *selection)
{
    return selection->focus.text || selection->ignore.text;
}

static inline bool selects_by_time(const struct selection *selection)
{
    return selection->from_ns || selection->to_ns;
}

/* Whether a filter other than --process is set. */
static inline bool selects_within_processes(const struct selection *selection)
{
    return selects_by_stack(selection) || selects_by_time(selection) || selection->thread.text ||
           selection->labels.count || selection->type.text;
}

static inline bool selection_wants_part(const struct selection *selection, enum profile_part part)
{
    return selection->wanted_parts & 1U << part;
}

#endif
