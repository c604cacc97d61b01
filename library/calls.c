/* Of the API for counting calls, the functions that can fail and so need librtprof's messages. */
#include "agent/control.h"
#include "library/status.h"

static int explain(int status, int expected, const char *cause)
{
    if (status == RTPROF_OK)
        return status;
    return API_FAIL(status, "%s",
                    status == expected ? cause
                                       : "the profiler is stuck or out of memory; try again");
}

int rtprof_skip_calls(const char *names)
{
    return explain(rtprof_agent_control.skip_calls(names), RTPROF_ERROR_ARGUMENT,
                   "the list of calls to leave out is too long; keep it under 4096 bytes");
}

int rtprof_call_profiler_start(const struct rtprof_call_profiler *profiler)
{
    if (!profiler || profiler->size != sizeof *profiler)
        return API_FAIL(RTPROF_ERROR_ARGUMENT,
                        "the call profiler's size must be sizeof(struct rtprof_call_profiler)");
    if (!profiler->enter && !profiler->leave)
        return API_FAIL(RTPROF_ERROR_ARGUMENT, "the call profiler needs an enter or a leave");
    return explain(rtprof_agent_control.set_call_profiler(profiler), RTPROF_ERROR_STATE,
                   "a call profiler is already running; call rtprof_call_profiler_stop first");
}

int rtprof_call_profiler_stop(void)
{
    return explain(rtprof_agent_control.set_call_profiler(NULL), RTPROF_ERROR_STATE,
                   "no call profiler is running");
}
