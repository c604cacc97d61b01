/* Exact calls as loaded from a profile: the pairs of caller and callee, and the trace. Ids are the
 * profile's. --thread and --process apply to both, --from and --to only to the trace. */
#ifndef ANALYSIS_COUNTS_CALLS_H
#define ANALYSIS_COUNTS_CALLS_H

#include "analysis/model/profile.h"
#include "formats/call_records.h"

/* The calls from one line of one function to another, summed over threads. A level is how many
 * calls of the same function were already open, so f@1 has level 1. */
struct call_pair {
    uint32_t caller, callee; /* functions; caller 0 is the root, main() */
    uint32_t caller_level, callee_level;
    uint32_t line;             /* of the call site; 0 when unknown */
    const char *file;          /* of the call site; "" when unknown */
    uint64_t calls;            /* 0 for a call that began in an earlier file */
    int64_t costs[COST_COUNT]; /* inclusive */
    uint64_t memo[MEMO_FIGURE_COUNT];
};

/* One traced call. Those of a thread nest. */
struct call_span {
    uint64_t start_ns, end_ns; /* in the profile's time */
    uint32_t function, thread;
    bool was_repaired; /* its exit was skipped, so the end is when that was noticed */
    bool is_cut;       /* its entry or its exit is beyond the trace */
};

struct calls {
    ARRAY(struct call_pair) pairs;
    /* Only when wanted_parts has 1 << PART_CALLS. By thread, then start; callers come first. */
    ARRAY(struct call_span) spans;
    uint64_t losses[LOSS_COUNT];
};

/* NULL when the profile has no records of calls. */
const struct calls *profile_calls(const struct profile *profile);

#endif
