/* The state behind analysis/counts/calls.h: load_calls.c sums the pairs, and load_trace.c makes the
 * spans.
 */
#ifndef ANALYSIS_COUNTS_CALLS_PART_H
#define ANALYSIS_COUNTS_CALLS_PART_H

#include "analysis/counts/calls.h"
#include "analysis/load/loader.h"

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

/* load_trace.c */
bool load_trace(struct loader *loader, struct record *record, struct calls_part *part);
/* Cuts the calls that are open at the end of a file, and puts the spans in order. */
void end_traces(struct calls_part *part);

#endif
