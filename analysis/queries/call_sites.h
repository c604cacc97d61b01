/* Every cost of a profile by function and line, and by call site: the model behind callgrind. */
#ifndef ANALYSIS_QUERIES_CALL_SITES_H
#define ANALYSIS_QUERIES_CALL_SITES_H

#include "analysis/model/frames.h"

/* After the sampled measures come the exact figures. */
enum site_event {
    EVENT_INSTRUCTIONS = MEASURE_COUNT,
    EVENT_EXECUTIONS,
    EVENT_CALL_NS,
    EVENT_CALL_BYTES,
    EVENT_COUNT,
};

/* A line's own cost, or with a callee the inclusive cost of the calls from that line. A function's
 * cost counts only at its outermost call, so that recursion never exceeds the total. */
struct call_site {
    struct line line;
    uint32_t callee;
    uint64_t calls; /* counted ones */
    uint64_t samples;
    double costs[EVENT_COUNT];
};

typedef ARRAY(struct call_site) call_sites;

/* Sorted by function, file, line and callee. False when memory ran out. */
bool call_sites_build(call_sites *sites, const struct profile *profile, bool native, bool collapse);

#endif
