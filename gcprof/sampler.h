/* Each thread's sampler of the collector's objects, and the recording of those that it picks. */
#ifndef GCPROF_SAMPLER_H
#define GCPROF_SAMPLER_H

#include "runtime/allocation/gaps.h"
#include "runtime/handler/thread.h"

enum {
    MAX_ARMED_LISTS = 256,
    GRANULE_BYTES = 16,
    MAX_BATCH_OBJECT_BYTES = 2048
};

/* A free list that was cut short, so that its next refill is the allocation to be sampled. */
struct armed_list {
    uint64_t key; /* 0 when this slot was never used */
    bool is_armed;
    uint32_t span; /* at most this many objects are in the tail */
    void *tail;    /* what was cut off; it is garbage once the collector has run */
    uint64_t tail_bytes;
    uint64_t gc_number;
};

/* What was left over from the last batch of one size. */
struct spare_objects {
    void *list;
    uint64_t count;
    uint64_t gc_number;
};

struct allocation_sampler {
    struct gaps gaps;
    uint32_t configuration;
    uint32_t refills;
    uint64_t refills_to_shift; /* of batches */

    uintptr_t last_sampled;
    uintptr_t last_object; /* the collector's functions nest; this tells the outer hook */
    uint8_t armed_counts[MAX_ARMED_LISTS]; /* by the slot that a key hashes to */
    struct armed_list lists[MAX_ARMED_LISTS];
    struct spare_objects spares[MAX_BATCH_OBJECT_BYTES / GRANULE_BYTES];
};

extern struct thread_slot sampler_slot;

static inline struct allocation_sampler *sampler_of(const struct thread *thread)
{
    return thread_slot_of(thread, &sampler_slot);
}

/* Changes with the interval; 0 when sampling is off. */
extern _Atomic uint32_t sampler_configuration;

/* Follows the running recordings, leaving out one that is `stopping`. Needs the agent's lock. */
void sampler_configure(const struct recording *stopping);

/* Brings the calling thread's sampler up to date. NULL when there is nothing to sample. */
struct thread *sampler_prepare_thread(void);
/* `frame` is the hook's, as for sample_record_above. */
void sampler_record(struct thread *thread, void *object, size_t size_bytes, const void *frame);
/* For objects that the collector counted as allocated, though the host never got them. */
void sampler_count_discarded(uint64_t bytes);

#endif
