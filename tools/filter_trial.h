/* Finds out whether the seccomp filters that rt-record inherits would kill for a call of ours. */
#ifndef TOOLS_FILTER_TRIAL_H
#define TOOLS_FILTER_TRIAL_H

#include "base/error.h"
#include "protocol/system_calls.h"

/* `has_threads` says that the agent will have threads of its own, as for wall time. */
bool filters_allow_calls(const struct system_call *calls, bool has_threads, struct error *error);

#endif
