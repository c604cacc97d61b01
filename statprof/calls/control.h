/* How librtprof changes the agent's settings for calls. This is not a public interface. */
#ifndef STATPROF_CALLS_CONTROL_H
#define STATPROF_CALLS_CONTROL_H

#include "base/common.h"
#include "include/rtprof.h"

/* Each returns an enum rtprof_status: RTPROF_ERROR_SYSTEM when the agent's lock is stuck. */
EXPORTED int rtprof_agent_skip_calls(const char *names);
/* NULL removes it. */
EXPORTED int rtprof_agent_set_call_profiler(const struct rtprof_call_profiler *profiler);

#endif
