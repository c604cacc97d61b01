/* statprof(): where does the time go? */
#include "library/run.h"

void *(statprof)(rtprof_thunk thunk, int hz)
{
    if (hz > MAX_HZ) {
        fprintf(stderr, "statprof: %d Hz is above the limit; sampling at %d\n", hz, MAX_HZ);
        hz = MAX_HZ;
    }
    struct run run = {.function = AS_CLOSURE(thunk),
                      .options = {.loop = 1, .hz = hz},
                      .default_name = "samples.msgpack",
                      .tables = {RTPROF_CPU},
                      .table_count = 1};
    return run_and_report("statprof", &run,
                          hz >= 1 || FAIL(api_error(), "hz is %d; give 1 or more", hz));
}

void *rtprof_statprof_void(void (*thunk)(void), int hz)
{
    (statprof)((rtprof_thunk)thunk, hz);
    return NULL;
}
