/* Sampled costs and exact counts, joined by source line. */
#ifndef ANALYSIS_QUERIES_LINE_COSTS_H
#define ANALYSIS_QUERIES_LINE_COSTS_H

#include "analysis/model/frames.h"
#include "base/pattern.h"

struct line_cost {
    const char *file; /* never empty */
    uint32_t number;
    uint32_t function; /* one of those that have code on the line */
    /* `total` includes what the line called, and counts once per stack. */
    double self[MEASURE_COUNT], total[MEASURE_COUNT];
    uint64_t executions, instructions;
    size_t last_stack; /* private */
};

typedef ARRAY(struct line_cost) line_costs;

/* The lines whose function or file matches, sorted by file and number. False when memory
 * ran out. */
bool line_costs_build(line_costs *costs, const struct profile *profile,
                      const struct pattern *pattern, bool native);

#endif
