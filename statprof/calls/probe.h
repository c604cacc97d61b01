/* Starts and stops the counting of calls, with recordings and threads. */
#ifndef STATPROF_CALLS_PROBE_H
#define STATPROF_CALLS_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe calls_probe;

#endif
