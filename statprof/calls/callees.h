/* Who is called: the functions that runtimes define, a thread's first meeting with a function, and
 * the list of those that are left out. */
#ifndef STATPROF_CALLS_CALLEES_H
#define STATPROF_CALLS_CALLEES_H

#include "statprof/calls/state.h"

/* The index of a function that is new to the counter, or may have been replaced. 0 on failure. */
uint32_t counter_meet_function(struct call_counter *counter, const struct call_frame *frame);
/* Returns an enum rtprof_status. */
int skip_list_set(const char *names);
/* Needs the agent's lock. */
void skip_list_apply(struct call_recording *shared);

#endif
