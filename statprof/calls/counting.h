/* The general path on which entries and exits are counted, and the entry points for runtimes. */
#ifndef STATPROF_CALLS_COUNTING_H
#define STATPROF_CALLS_COUNTING_H

#include "statprof/calls/state.h"

/* The general path of every event. `bp` is that of an entering native function. */
void calls_report_native_entry(struct call_event event, uintptr_t bp);
void calls_report_native_exit(struct call_event event);

#endif
