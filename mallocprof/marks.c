#include "mallocprof/marks.h"

#include <sys/mman.h>

#include "runtime/handler/state.h"

static const size_t region_bytes = (UINT64_C(1) << MARK_REGION_BITS) / MARK_GRANULE_BYTES / 8;

mark_word *_Atomic *mark_regions;

bool marks_prepare(void)
{
    if (!mark_regions)
        mark_regions = agent_map(sizeof *mark_regions << (MARK_ADDRESS_BITS - MARK_REGION_BITS));
    return mark_regions != NULL;
}

bool marks_set(uintptr_t address)
{
    mark_word *region = *mark_region_of(address);
    if (!region) {
        mark_word *fresh = agent_map(region_bytes);
        if (!fresh)
            return false;
        if (atomic_compare_exchange_strong(mark_region_of(address), &region, fresh))
            region = fresh;
        else
            munmap((void *)fresh, region_bytes);
    }
    *mark_word_in(region, address) |= mark_bit_of(address);
    return true;
}
