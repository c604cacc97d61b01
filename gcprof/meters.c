#include "gcprof/meters.h"

#include "gcprof/binding/collector.h"
static _Atomic uint64_t peak_bytes;

void meters_measure_heap(struct heap_use *use)
{
    struct GC_prof_stats_s stats = {0};
    if (collector.is_found)
        collector.get_prof_stats_unsafe(&stats, sizeof stats);
    uint64_t bytes = excess(stats.heapsize_full, stats.free_bytes_full);
    uint64_t peak = peak_bytes;
    while (bytes > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, bytes))
        continue;
    use->bytes += bytes;
    use->peak_bytes += max_u64(bytes, peak);
}

void meters_add_object(struct thread *thread, size_t size_bytes)
{
    thread->meters.allocated_bytes += size_bytes;
    /* The peak may come and go within one call. */
    if (agent.wanted_meters & METER_HEAP_PEAK)
        meters_measure_heap(&(struct heap_use){0});
}
