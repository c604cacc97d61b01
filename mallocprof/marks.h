/* Which blocks were sampled: a bit for every 8 bytes of address space, so that free needs two loads
 * and no lock. Pages cost memory only where a bit was set: at most a 64th of what malloc spans. */
#ifndef MALLOCPROF_MARKS_H
#define MALLOCPROF_MARKS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MARK_ADDRESS_BITS = 48,
    MARK_REGION_BITS = 30,
    MARK_GRANULE_BYTES = 8
};

typedef _Atomic uint64_t mark_word;

extern mark_word *_Atomic *mark_regions;

/* Before any other call. These two return false when memory ran out. */
bool marks_prepare(void);
bool marks_set(uintptr_t address);

static inline mark_word *_Atomic *mark_region_of(uintptr_t address)
{
    return &mark_regions[address % (UINT64_C(1) << MARK_ADDRESS_BITS) >> MARK_REGION_BITS];
}

static inline mark_word *mark_word_in(mark_word *region, uintptr_t address)
{
    return &region[address % (UINT64_C(1) << MARK_REGION_BITS) / MARK_GRANULE_BYTES / 64];
}

static inline uint64_t mark_bit_of(uintptr_t address)
{
    return UINT64_C(1) << address / MARK_GRANULE_BYTES % 64;
}

/* Clears the mark, and returns whether there was one. */
static inline bool marks_take(uintptr_t address)
{
    mark_word *region = *mark_region_of(address);
    if (!region || !(*mark_word_in(region, address) & mark_bit_of(address)))
        return false;
    *mark_word_in(region, address) &= ~mark_bit_of(address);
    return true;
}

#endif
