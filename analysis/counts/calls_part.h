/* Exact calls as loaded from a profile, and the state of loading them: calls.c sums the pairs, and
 * load_trace.c makes the spans. */
#ifndef ANALYSIS_COUNTS_CALLS_PART_H
#define ANALYSIS_COUNTS_CALLS_PART_H

#include "analysis/load/loader.h"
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

/* A record with a larger cost or time is malformed. */
#define LARGEST_FIGURE (UINT64_C(1) << 62)

struct calls_part {
    struct calls calls;
    struct intern_table pair_keys; /* id - 1 is the pair's index */
    struct map traces;             /* thread to struct trace_state * */
};

static inline uint32_t function_at(const struct profile *profile, uint32_t location)
{
    return location_outermost(profile, location)->function;
}

static inline bool thread_is_chosen(const struct loader *loader, uint32_t thread)
{
    return thread && loader->threads_chosen.items[thread - loader->thread_base];
}

#endif
