/* The agent's side of the arena: making it, and claiming lanes, pairs and trace events in it. */
#ifndef STATPROF_CALLS_LANES_H
#define STATPROF_CALLS_LANES_H

#include "statprof/calls/state.h"

/* Needs the agent's lock. */
bool arena_open(struct call_recording *shared);
/* Makes the calling thread's counter follow `wanted_epoch`. False when it cannot count. */
bool counter_restart(struct call_counter *counter);
/* Lets the recorder free the calling thread's lane. */
void counter_end_lane(struct call_counter *counter);
/* Freezes the lane at this moment. Needs the agent's lock. */
void counter_stop(struct call_counter *counter, struct thread *thread);
/* NULL when there is no room. */
struct shared_pair *counter_add_pair(struct call_counter *counter, uint32_t callee_node,
                                     const struct call_frame *frame, uintptr_t site);
void counter_trace(struct call_counter *counter, const struct shared_pair *pair,
                   enum trace_kind kind);
/* Reads the meters that are options. */
void counter_read_more_meters(struct call_counter *counter, const struct thread *thread);

#endif
