/* Starts and stops each thread's clocks. Time that no sample stands for is carried over or
 * reported, never dropped. */
#ifndef STATPROF_CPU_PROBE_H
#define STATPROF_CPU_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe clock_probe;

#endif
