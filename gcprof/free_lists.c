/* Samples objects that come from free lists: the collector's thread-local ones, and Guile's.
 *
 * We see only refills, and charging a whole list to the allocation that happened to refill it is
 * badly biased. So when a sample point falls inside a list, the list is cut just before that object
 * and armed. The next refill then comes from the very allocation to be sampled, and is served with
 * the tail that was cut off.
 *
 * A list is never walked to learn its length. Each counts as the longest that it could be, and a
 * point beyond its real end samples nothing, which leaves every real object's chance unchanged. */
#include "gcprof/free_lists.h"

#include "gcprof/batches.h"
#include "gcprof/binding/hooking.h"
#include "gcprof/heap/snapshot.h"
#include "gcprof/hooks.h"
#include "gcprof/meters.h"
#include "gcprof/sampler.h"
#include "runtime/handler/send.h"
#include "runtime/handler/thread.h"

enum {
    HEAP_BLOCK_BYTES = 4096,
    NEAR_BYTES = 512,
    MAX_PROBES = 16,
    REFILLS_PER_CHECK = 32
};

struct refill {
    struct thread *thread;
    const void *frame; /* the hook's */
    void **list;
    size_t size;
    uint64_t key;
    struct armed_list *armed;
    bool took_tail;
};

static void *next_of(void *object)
{
    return *(void **)object;
}

/* GC_malloc_many returns its list by value, so that the address tells nothing. */
static uint64_t key_of(void **list, size_t size, int kind)
{
    uintptr_t above_us = (uintptr_t)list - stack_pointer();
    uintptr_t identity = above_us < NEAR_BYTES ? 0 : (uintptr_t)list;
    return identity ^ (uint64_t)size << 48 ^ (uint64_t)kind << 44;
}

/* Only normal objects keep a list alive while it is being put together. */
static bool is_batch(uint64_t key, size_t size)
{
    return key == ((uint64_t)size << 48 ^ (uint64_t)GC_I_NORMAL << 44) &&
           size - 1 < MAX_BATCH_OBJECT_BYTES;
}

static size_t home_of(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> 56;
}

/* Most refills are of a list that is not armed, and need only this byte to know it. */
static uint8_t *armed_count_for(struct allocation_sampler *sampler, uint64_t key)
{
    return &sampler->armed_counts[home_of(key) % sizeof sampler->armed_counts];
}

static struct armed_list *find_list(struct allocation_sampler *sampler, uint64_t key, bool to_arm)
{
    size_t home = home_of(key);
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        struct armed_list *slot = &sampler->lists[(home + probe) % MAX_ARMED_LISTS];
        if (to_arm ? !slot->is_armed : slot->is_armed && slot->key == key)
            return slot;
        if (!slot->key)
            break;
    }
    return NULL;
}

static uint64_t count_bytes(void *object, size_t size)
{
    uint64_t bytes = 0;
    for (; object; object = next_of(object))
        bytes += size;
    return bytes;
}

/* Nothing keeps a tail alive, so it is good only until the next collection. The lock makes the
 * check and the handover one step. */
static void *take_tail(void *argument)
{
    struct refill *refill = argument;
    refill->took_tail = refill->armed->gc_number == collector.get_gc_no();
    if (refill->took_tail)
        *refill->list = refill->armed->tail;
    return NULL;
}

static void cut_after(struct refill *refill, void *last_kept, uint64_t kept, uint64_t span)
{
    struct allocation_sampler *sampler = sampler_of(refill->thread);
    uint64_t known_bytes = refill->took_tail ? refill->armed->tail_bytes : 0;
    struct armed_list *slot = find_list(sampler, refill->key, true);
    if (!slot) {
        static atomic_flag warned = ATOMIC_FLAG_INIT;
        if (!atomic_flag_test_and_set(&warned))
            agent_warn("A thread has more free lists than can be followed; some bytes are unseen.");
        return;
    }
    void *tail = next_of(last_kept);
    *slot = (struct armed_list){.key = refill->key,
                                .is_armed = true,
                                .span = (uint32_t)(span - kept),
                                .tail = tail,
                                .tail_bytes = known_bytes ? known_bytes - kept * refill->size
                                                          : count_bytes(tail, refill->size),
                                .gc_number = collector.get_gc_no()};
    ++*armed_count_for(sampler, refill->key);
    /* The number must be read while the list still keeps the tail alive. */
    atomic_signal_fence(memory_order_seq_cst);
    *(void **)last_kept = NULL;
}

/* The first of the list's `span` objects is dealt with; look for a point among the others. */
static void arm_next(struct refill *refill, uint64_t span)
{
    struct allocation_sampler *sampler = sampler_of(refill->thread);
    uint64_t others_bytes = (span - 1) * refill->size;
    if (sampler->gaps.bytes_left >= others_bytes) {
        sampler->gaps.bytes_left -= others_bytes;
        return;
    }
    uint64_t kept = 1 + (uint32_t)sampler->gaps.bytes_left / (uint32_t)refill->size;
    gaps_draw(&sampler->gaps);
    void *last_kept = *refill->list;
    for (uint64_t i = 1; i < kept && last_kept; i++)
        last_kept = next_of(last_kept);
    if (last_kept && next_of(last_kept))
        cut_after(refill, last_kept, kept, span);
}

static uint64_t longest_list(size_t size)
{
    return size < HEAP_BLOCK_BYTES ? (HEAP_BLOCK_BYTES - 1) / (uint32_t)size + 1 : 1;
}

/* The caller takes the list's first object itself. */
static __attribute__((noinline)) void sample_list(struct refill *refill, bool was_armed,
                                                  uint64_t span)
{
    bool holds_point = was_armed || gaps_pass(&sampler_of(refill->thread)->gaps, refill->size);
    arm_next(refill, span);
    if (holds_point)
        sampler_record(refill->thread, *refill->list, collector.size(*refill->list), refill->frame);
}

/* Returns whether the list was armed. If its tail is still good, the list has it now. */
static inline bool disarm(struct refill *refill)
{
    struct allocation_sampler *sampler = sampler_of(refill->thread);
    refill->armed =
        *armed_count_for(sampler, refill->key) ? find_list(sampler, refill->key, false) : NULL;
    if (!refill->armed)
        return false;
    refill->armed->is_armed = false;
    --*armed_count_for(sampler, refill->key);
    collector_with_lock(take_tail, refill);
    if (!refill->took_tail)
        sampler_count_discarded(refill->armed->tail_bytes);
    return true;
}

static inline void sample_fresh_list(struct refill *refill, bool was_armed)
{
    struct allocation_sampler *sampler = sampler_of(refill->thread);
    /* A large object comes from GC_generic_malloc, whose hook has seen it. */
    if (!*refill->list || sampler->last_object == (uintptr_t)*refill->list)
        return;
    uint64_t span = longest_list(refill->size);
    if (!was_armed && sampler->gaps.bytes_left >= span * refill->size)
        sampler->gaps.bytes_left -= span * refill->size;
    else
        sample_list(refill, was_armed, span);
}

static inline void refill_list(struct refill *refill, int kind)
{
    bool was_armed = disarm(refill);
    if (refill->took_tail) {
        sample_list(refill, true, refill->armed->span);
        return;
    }
    sampler_of(refill->thread)->last_object = 0;
    collector.generic_malloc_many(refill->size, kind, refill->list);
    sample_fresh_list(refill, was_armed);
}

/* Only the refills of a runtime's own list can be seen, so to be metered it gets one object at a
 * time. */
static void *list_of_one(size_t size, int kind)
{
    void **object = hooked_generic_malloc(size, kind);
    if (object)
        *object = NULL;
    return object;
}

/* `frame` is the hook's, which must not reach this by a tail call. */
static __attribute__((noinline)) void refill_with_care(size_t size, int kind, void **list,
                                                       uint64_t key, const void *frame)
{
    if (meters_are_on(thread_self) && size && !collector_holds(registers_above(frame).pc)) {
        /* A list's size already has the byte that the collector may add to a request. */
        *list = list_of_one(size - 1, kind);
        return;
    }
    heap_before_allocating();
    struct thread *thread = sampler_prepare_thread();
    if (thread && is_batch(key, size))
        *list = batch_allocate(thread, size, frame);
    else if (thread && size)
        refill_list(
            &(struct refill){
                .thread = thread, .frame = frame, .list = list, .size = size, .key = key},
            kind);
    else
        collector.generic_malloc_many(size, kind, list);
}

/* Nearly every refill is of a small, unarmed list, far from the next point. That case reads only
 * the thread's own sampler. Every few dozenth refill goes the long way, to notice a wish for a
 * snapshot. */
static void hooked_generic_malloc_many(size_t size, int kind, void **list)
{
    uint64_t key = key_of(list, size, kind);
    struct allocation_sampler *sampler = thread_self ? sampler_of(thread_self) : NULL;
    if (!sampler || thread_self->meters.is_on || size - 1 >= HEAP_BLOCK_BYTES / 4 ||
        sampler->gaps.bytes_left < 2 * HEAP_BLOCK_BYTES ||
        sampler->configuration != sampler_configuration || *armed_count_for(sampler, key) ||
        ++sampler->refills % REFILLS_PER_CHECK == 0 ||
        (is_batch(key, size) && !batch_passes_unshifted(sampler))) {
        refill_with_care(size, kind, list, key, __builtin_frame_address(0));
    } else {
        sampler->gaps.bytes_left -= longest_list(size) * size;
        collector.generic_malloc_many(size, kind, list);
    }
    collector_publish_if_due();
}

void *metered_malloc_many(size_t size)
{
    return meters_are_on(thread_self) && size ? list_of_one(size, GC_I_NORMAL)
                                              : collector.malloc_many(size);
}

void free_lists_attach(void)
{
    static const struct collector_hook refill =
        COLLECTOR_HOOK(generic_malloc_many, hooked_generic_malloc_many, CALLS_BY_ANYONE);
    collector_hook(&refill, 1);
}
