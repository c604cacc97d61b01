/* gcprof(): who feeds the collector? */
#include "library/run.h"

void *(gcprof)(rtprof_thunk thunk, int loop)
{
    struct run run = {.function = AS_CLOSURE(thunk),
                      .options = {.loop = loop, .hz = RTPROF_OFF},
                      .default_name = "allocations.msgpack",
                      .tables = {RTPROF_COLLECTIONS, RTPROF_ALLOCATED},
                      .table_count = 2};
    return run_and_report("gcprof", &run,
                          loop >= 1 || FAIL(api_error(), "loop is %d; give 1 or more", loop));
}

void *rtprof_gcprof_void(void (*thunk)(void), int loop)
{
    (gcprof)((rtprof_thunk)thunk, loop);
    return NULL;
}
