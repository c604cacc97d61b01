/* Passes entries and exits to a profiler of the program's own. It works without a recording, so it
 * keeps its own stack for each thread. Having no unwind tables, it hears of a skipped exit late
 * when the next function has a larger frame than the skipped one. */
#ifndef STATPROF_CALLS_OWN_PROFILER_H
#define STATPROF_CALLS_OWN_PROFILER_H

#include "statprof/calls/state.h"

void profiler_tell(struct call_event event);

/* NULL removes it. Returns an enum rtprof_status. */
int profiler_set(const struct rtprof_call_profiler *chosen);

#endif
