/* Attaches to the host's collector once it is there, and lets go of it. */
#ifndef GCPROF_PROBE_H
#define GCPROF_PROBE_H

#include "gcprof/binding/functions.h"
#include "runtime/handler/probe.h"

extern const struct probe collector_probe;

/* Takes the place of any collector found so far. Needs the agent's lock. */
void collector_adopt_static(const struct collector_functions *functions);

#endif
