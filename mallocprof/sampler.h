/* Each thread's sampler of malloc's blocks, and the recording of those that it picks. */
#ifndef MALLOCPROF_SAMPLER_H
#define MALLOCPROF_SAMPLER_H

#include "mallocprof/marks.h"
#include "runtime/allocation/gaps.h"
#include "runtime/handler/thread.h"

struct block_sampler {
    struct gaps gaps; /* zeroed, it sends the first block the slow way */
    uint32_t recording_serial;
    void *last_block; /* an allocator's functions nest; this tells the outer hook */
};

extern struct thread_slot block_sampler_slot;

static inline struct block_sampler *block_sampler_of(const struct thread *thread)
{
    return thread_slot_of(thread, &block_sampler_slot);
}

void *block_consider(void *block, size_t size);
void block_report_death(void *block, uint64_t time_ns);

/* A hook calls these two around the allocator's function. */
static inline void block_expect(void)
{
    if (thread_self)
        block_sampler_of(thread_self)->last_block = NULL;
}

static inline void *block_allocated(void *block, size_t size)
{
    if (!block || !thread_self)
        return block ? block_consider(block, size) : NULL;
    struct block_sampler *sampler = block_sampler_of(thread_self);
    if (sampler->last_block == block)
        return block;
    sampler->last_block = block;
    if (sampler->gaps.bytes_left < size)
        return block_consider(block, size);
    sampler->gaps.bytes_left -= size;
    return block;
}

/* Before the allocator can give the address to another thread. */
static inline void block_freed(void *block)
{
    if (marks_take((uintptr_t)block))
        block_report_death(block, monotonic_ns());
}

#endif
