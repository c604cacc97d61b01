/* The API's heap snapshot. */
#include "agent/control.h"
#include "library/status.h"

int rtprof_heap_snapshot(void)
{
    return rtprof_agent_control.take_snapshot(api_error());
}
