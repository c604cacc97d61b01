#include "gcprof/exact_bytes.h"

#include "gcprof/binding/collector.h"
#include "gcprof/free_lists.h"
#include "gcprof/hooks.h"
#include "gcprof/meters.h"
#include "runtime/hooks/got.h"

static void attach_if_wanted(void)
{
    /* Every ordinary allocation passes through these, on its way to the thread's free lists. */
    static const struct hook hooks[] = {HOOK(GC_malloc_kind, metered_malloc_kind),
                                        HOOK(GC_malloc_many, metered_malloc_many)};
    /* Otherwise the sampler has hooked the entry points already. */
    if (agent.wanted_meters && collector.is_found && !collector.binds_itself)
        got_add_hooks(hooks, COUNT_OF(hooks));
}

static void start(struct recording *recording)
{
    (void)recording;
    attach_if_wanted();
}

const struct probe exact_bytes_probe = {
    .modules_changed = attach_if_wanted, .start = start, .measure_heap = meters_measure_heap};
