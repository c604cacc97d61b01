/* Exact calls summed for reports: by function, and by caller and callee over all call sites. */
#ifndef ANALYSIS_COUNTS_CALL_TOTALS_H
#define ANALYSIS_COUNTS_CALL_TOTALS_H

#include "analysis/counts/calls.h"

struct call_sum {
    uint64_t calls;
    double costs[COST_COUNT];
};

struct called_function {
    uint32_t function;
    struct call_sum total; /* costs are those of the outermost calls, so recursion counts once */
    double self[COST_COUNT];
    uint64_t memo[MEMO_FIGURE_COUNT];
};

/* Names are as XHProf has them: "main()" for the root and "f@1" for recursion. Namesakes merge. */
struct call_edge {
    const char *caller, *callee;
    uint32_t caller_function, callee_function; /* of the first among namesakes */
    struct call_sum sum;
};

/* Both arrays are in order of falling wall time: a function's own, and an edge's inclusive. */
struct call_totals {
    ARRAY(struct called_function) functions;
    ARRAY(struct call_edge) edges;
    struct call_sum root; /* every call, and the costs of the outermost ones */
    struct intern_table names;
};

#define ROOT_CALL_NAME "main()"
#define HOW_TO_COUNT_CALLS                                                                         \
    "Use rt-record --calls, on Guile or on C built with -finstrument-functions"

/* False when memory ran out. Free it whatever the result. */
bool call_totals_build(struct call_totals *totals, const struct profile *profile);
void call_totals_free(struct call_totals *totals);

/* Whether the options that a cost needs were on. */
bool call_cost_is_recorded(const struct profile *profile, enum call_cost cost);

#endif
