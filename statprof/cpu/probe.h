/* Starts and stops each thread's clocks. Time that no sample stands for is carried over or
 * reported, never dropped. */
#ifndef STATPROF_CPU_PROBE_H
#define STATPROF_CPU_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe clock_probe;

/* Stops or starts every thread's clock, with the agent's lock. In a process that was attached to,
 * those of the threads that were there wait for this. */
void clocks_set_running(bool run);

#endif
