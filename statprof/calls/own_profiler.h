/* Passes entries and exits to a profiler of the program's own. It works without a recording, so it
 * keeps its own stack for each thread. */
#ifndef STATPROF_CALLS_OWN_PROFILER_H
#define STATPROF_CALLS_OWN_PROFILER_H

#include "statprof/calls/state.h"

void profiler_tell(struct call_event event);

/* NULL removes it. Returns an enum rtprof_status. */
int profiler_set(const struct rtprof_call_profiler *chosen);

#endif
