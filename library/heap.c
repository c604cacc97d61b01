/* The API's heap snapshot. */
#include "gcprof/heap/snapshot.h"
#include "library/status.h"

int rtprof_heap_snapshot(void)
{
    return rtprof_agent_take_snapshot(api_error());
}
