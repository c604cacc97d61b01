/* Allocation sampling. Each thread lays its allocations end to end and samples the objects that
 * hold points of a Poisson process, whose mean gap is the interval. docs/how-it-works.md has the
 * maths. */
#ifndef GCPROF_SAMPLER_H
#define GCPROF_SAMPLER_H

#include "runtime/agent.h"

enum {
    MAX_ARMED_LISTS = 256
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

struct allocation_sampler {
    uint64_t gap_bytes; /* to the next point */
    uint32_t configuration;
    uint32_t refills;

    uintptr_t last_object; /* the collector's functions nest; this tells the outer hook */
    uint64_t interval_bytes;
    uint64_t random_state;
    uint64_t unpublished_bytes;
    uint8_t armed_counts[MAX_ARMED_LISTS]; /* by the slot that a key hashes to */
    struct armed_list lists[MAX_ARMED_LISTS];
};

/* Changes with the interval; 0 when sampling is off. */
extern _Atomic uint32_t sampler_configuration;

/* Follows the running recordings, leaving out one that is `stopping`. Needs the agent's lock. */
void sampler_configure(const struct recording *stopping);

/* Brings the calling thread's sampler up to date. NULL when there is nothing to sample. */
struct thread *sampler_prepare_thread(void);
void sampler_draw_gap(struct allocation_sampler *sampler);
/* `frame` is the hook's, as for sample_record_above. */
void sampler_record(struct thread *thread, void *object, size_t size_bytes, const void *frame);

/* gcprof/free_lists.c */
void hooked_generic_malloc_many(size_t size, int kind, void **list);
void *hooked_malloc_many(size_t size);

/* runtime/plugins/handler/object_types.c. A new object is not initialised yet, so its type follows
 * in a message of its own, at the latest when marking ends. Returns the sample's `object_type`. */
uint32_t plugins_object_type(struct thread *thread, const void *object, size_t size_bytes);
void plugins_settle_types(void);

#endif
