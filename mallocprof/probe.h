/* Samples malloc, its relatives and C++'s new, for rt-record --malloc. */
#ifndef MALLOCPROF_PROBE_H
#define MALLOCPROF_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe malloc_probe;

#endif
