/* Exact counts per line, as loaded from a profile. Of the selection, only the process applies. */
#ifndef ANALYSIS_COUNTS_LINE_COUNTS_H
#define ANALYSIS_COUNTS_LINE_COUNTS_H

#include "analysis/model/profile.h"

/* A line may have several entries, one for each place that it was inlined at. They add up. */
struct line_count {
    struct line line;
    uint64_t executions; /* of its most executed basic block */
    uint64_t instructions;
};

typedef ARRAY(struct line_count) line_count_list;

/* `counts` starts empty. False when memory ran out. */
bool line_counts_build(line_count_list *counts, const struct profile *profile);

#endif
