/* Samples the objects of GC_malloc_many, which returns its list by value. */
#ifndef GCPROF_BATCHES_H
#define GCPROF_BATCHES_H

#include "gcprof/sampler.h"

/* Returns a list of normal objects of `size` bytes, at most MAX_BATCH_OBJECT_BYTES, or NULL when
 * memory ran out. `frame` is the hook's. */
void *batch_allocate(struct thread *thread, size_t size, const void *frame);

/* Counts a refill, unless it is the one that must shift the later ones. */
static inline bool batch_passes_unshifted(struct allocation_sampler *sampler)
{
    if (!sampler->refills_to_shift)
        return false;
    sampler->refills_to_shift--;
    return true;
}

#endif
