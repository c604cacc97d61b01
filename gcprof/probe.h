/* Attaches to the host's collector once it is there, and lets go of it. */
#ifndef GCPROF_PROBE_H
#define GCPROF_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe collector_probe;

#endif
