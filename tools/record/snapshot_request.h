/* rt-record --snapshot PID: finds the process's recorder, and waits until it has the snapshot. */
#ifndef TOOLS_RECORD_SNAPSHOT_REQUEST_H
#define TOOLS_RECORD_SNAPSHOT_REQUEST_H

#include <sys/types.h>

#include "base/error.h"

bool request_snapshot(pid_t pid, bool quiet, struct error *error);

#endif
