#include "gcprof/exact_bytes.h"

#include "gcprof/binding/hooking.h"
#include "gcprof/free_lists.h"
#include "gcprof/hooks.h"
#include "gcprof/meters.h"

static void attach_if_wanted(void)
{
    /* Every ordinary allocation passes through these, on its way to the thread's free lists. */
    static const struct collector_hook hooks[] = {
        COLLECTOR_HOOK(malloc_kind, metered_malloc_kind, CALLS_BY_ANYONE),
        COLLECTOR_HOOK(malloc_many, metered_malloc_many, CALLS_BY_HOST)};
    if (agent.wanted_meters && collector.is_found)
        collector_hook(hooks, COUNT_OF(hooks));
}

static void start(struct recording *recording)
{
    (void)recording;
    attach_if_wanted();
}

const struct probe exact_bytes_probe = {
    .modules_changed = attach_if_wanted, .start = start, .measure_heap = meters_measure_heap};
