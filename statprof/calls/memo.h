/* Finds calls that repeat an earlier one: the same function, arguments and result. Each thread
 * remembers its own calls, as a cache without locks would. */
#ifndef STATPROF_CALLS_MEMO_H
#define STATPROF_CALLS_MEMO_H

#include "statprof/calls/state.h"

void memo_note_arguments(struct call_counter *counter, uint64_t hash);
void memo_note_result(struct call_counter *counter, uint64_t hash);
/* Gives up on the results of frames above `top`. */
void memo_abandon(struct call_counter *counter, uint32_t top);

#endif
