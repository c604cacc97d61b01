#include "analysis/memory/gc_statistics.h"

#include <math.h>

#include "analysis/memory/live.h"
#include "base/common.h"

const char *const gc_phase_names[GC_PHASE_COUNT] = {"stop", "mark", "restart", "sweep", "other"};

/* By nearest rank, so it is always a pause that happened. */
static uint64_t percentile(const uint64_t *sorted, size_t count, size_t percent)
{
    return count ? sorted[(count * percent + 99) / 100 - 1] : 0;
}

static bool find_percentiles(struct gc_statistics *statistics, const struct profile *profile)
{
    ARRAY(uint64_t) pauses = {0};
    bool ok = true;
    ARRAY_EACH(collection, &profile->collections)
        ok = ok && ARRAY_PUSH(&pauses, collection->longest_pause_ns);
    ARRAY_SORT(&pauses, compare_rising_u64);
    statistics->median_ns = percentile(pauses.items, pauses.count, 50);
    statistics->percentile_90_ns = percentile(pauses.items, pauses.count, 90);
    statistics->percentile_99_ns = percentile(pauses.items, pauses.count, 99);
    statistics->longest_ns = percentile(pauses.items, pauses.count, 100);
    ARRAY_FREE(&pauses);
    return ok;
}

static int compare_blames(const void *a, const void *b)
{
    const struct gc_blame *one = a, *other = b;
    return one->pause_ns != other->pause_ns ? COMPARE(other->pause_ns, one->pause_ns)
                                            : COMPARE(other->triggered, one->triggered);
}

bool gc_statistics_build(struct gc_statistics *statistics, const struct profile *profile)
{
    *statistics = (struct gc_statistics){.pause_ns = profile_pause_ns(profile)};
    uint64_t *phase_ns = statistics->phase_ns;
    ARRAY_EACH(gc, &profile->collections) {
        phase_ns[GC_PHASE_STOP] += gc->stop_ns;
        phase_ns[GC_PHASE_MARK] += gc->mark_ns;
        phase_ns[GC_PHASE_RESTART] += gc->restart_ns;
        phase_ns[GC_PHASE_SWEEP] += gc->sweep_ns;
        phase_ns[GC_PHASE_OTHER] +=
            excess(gc->pause_ns, gc->stop_ns + gc->mark_ns + gc->restart_ns + gc->sweep_ns);
    }
    ARRAY_EACH(blame, &gc_account_of(profile)->blames)
        if ((blame->bytes > 0 || blame->triggered) && !ARRAY_PUSH(&statistics->blames, *blame))
            return false;
    ARRAY_SORT(&statistics->blames, compare_blames);
    return find_percentiles(statistics, profile);
}

void gc_statistics_free(struct gc_statistics *statistics)
{
    ARRAY_FREE(&statistics->blames);
}

/* The heap may have pages that were never touched, and the estimate may exceed the blocks in use,
 * so each part is capped by the one around it. Without samples, whole blocks stand for the live. */
static void split_resident(struct gc_memory *memory, const struct collection *gc)
{
    double in_heap = fmin(memory->heap_bytes, (double)gc->resident_bytes);
    double in_blocks = fmin((double)excess(gc->heap_bytes, gc->free_bytes), in_heap);
    memory->resident_bytes = (double)gc->resident_bytes;
    memory->resident_live_bytes = fmin(memory->live_bytes, in_blocks);
    memory->resident_free_bytes = in_heap - memory->resident_live_bytes;
    memory->resident_outside_bytes = memory->resident_bytes - in_heap;
}

struct gc_memory gc_memory_after(const struct profile *profile, size_t collection)
{
    const struct collection *gc = &profile->collections.items[collection];
    struct gc_memory memory = {
        (double)excess(gc->heap_bytes, gc->unmapped_bytes), NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (profile->settings.alloc_interval) {
        memory.live_bytes = gc->live_bytes;
        memory.reclaimed_bytes = live_reclaimed_bytes(profile, collection);
        double before_bytes = memory.live_bytes + memory.reclaimed_bytes;
        memory.reclaimed_share = before_bytes > 0 ? memory.reclaimed_bytes / before_bytes : NAN;
    }
    if (gc->resident_bytes)
        split_resident(&memory, gc);
    return memory;
}
