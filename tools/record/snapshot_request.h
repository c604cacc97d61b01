/* rt-record --snapshot PID. A recorded process's snapshot goes to its own profile, which knows who
 * allocated what, and -o names a copy of that. Any other process is recorded just for this. */
#ifndef TOOLS_RECORD_SNAPSHOT_REQUEST_H
#define TOOLS_RECORD_SNAPSHOT_REQUEST_H

#include "tools/record/options.h"

bool request_snapshot(const struct record_options *options, struct error *error);

#endif
