/* Sees that a program which this process starts or becomes loads the agent, or says why not. */
#ifndef AGENT_EXEC_H
#define AGENT_EXEC_H

#include <stdbool.h>

#include "runtime/handler/probe.h"

/* Without exec_watch, an exec only waits for the snapshots that are being written. */
extern const struct probe exec_probe;

/* Call it before the recording starts. `is_first` is for the process that the caller waits for. */
void exec_watch(const char *recorder, bool is_first);

#endif
