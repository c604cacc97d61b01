/* Gives each recording that counts lines a table in shared memory. Nothing here allocates, since it
 * also runs in a freshly forked child. */
#ifndef STATPROF_LINES_PROBE_H
#define STATPROF_LINES_PROBE_H

#include "runtime/handler/probe.h"

extern const struct probe lines_probe;

#endif
