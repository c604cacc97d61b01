/* Nothing tells which of the host's variables a batch is for, and Nix keeps two of one size. So a
 * refill cannot be matched with the list that was cut for it, as free_lists.c does.
 *
 * Instead every batch ends at a point of a Poisson process: the sampler's, or a denser one that
 * keeps batches at their usual length. Each allocation is then equally likely to be a refill,
 * whichever list it is from. Which process ended a batch is independent of its length, so the
 * sampler's point may as well stand for the refill at hand.
 *
 * Such a batch must be walked. So between them the collector's lists pass whole, unless they hold a
 * point. The few batches that are left shift every later refill by chance, since what they leave
 * over waits for the next of them. */
#include "gcprof/batches.h"

#include "gcprof/binding/collector.h"

enum {
    MEAN_BATCH_BYTES = 4096,
    SHIFTS_PER_SAMPLE = 8,
};

struct batch {
    struct allocation_sampler *sampler;
    struct spare_objects *spare;
    size_t size;
    uint64_t wanted;
    void *list;            /* complete so far */
    void *source;          /* on the stack, where the collector sees it */
    uint64_t source_count; /* 0 when it is not known */
};

/* Follows up to `steps` links, and returns how many there were. */
static uint64_t follow(void **object, uint64_t steps)
{
    uint64_t taken = 0;
    for (void *next; taken < steps && (next = *(void **)*object); taken++)
        *object = next;
    return taken;
}

/* Nothing keeps spare objects alive, so they are good only until the next collection. */
static void *claim_spare(void *argument)
{
    struct batch *batch = argument;
    if (batch->spare->gc_number == collector.get_gc_no())
        batch->source = batch->spare->list;
    return NULL;
}

static void drop_spare(struct batch *batch)
{
    if (batch->spare->count)
        sampler_count_discarded(batch->spare->count * batch->size);
    batch->spare->count = 0;
}

static void take_spare(struct batch *batch)
{
    if (batch->spare->count)
        collector_with_lock(claim_spare, batch);
    if (batch->source) {
        batch->source_count = batch->spare->count;
        batch->spare->count = 0;
    }
}

static void keep_spare(struct batch *batch)
{
    void *last = batch->source;
    uint64_t count = batch->source_count ?: 1 + follow(&last, UINT64_MAX);
    /* These are stale, or a finalizer's that ran meanwhile. */
    drop_spare(batch);
    batch->spare->gc_number = collector.get_gc_no();
    /* The number must be read while the stack still keeps the objects alive. */
    atomic_signal_fence(memory_order_seq_cst);
    batch->spare->list = *(void *volatile *)&batch->source;
    batch->spare->count = count;
}

/* Moves the wanted objects, or as many as it has, from the source to the front of the list. */
static void move_objects(struct batch *batch)
{
    void *first = batch->source;
    void *last = first;
    uint64_t moved = 1 + follow(&last, batch->wanted - 1);
    batch->source = *(void **)last;
    *(void **)last = batch->list;
    batch->list = first;
    batch->wanted -= moved;
    batch->source_count -= min_u64(moved, batch->source_count);
}

/* False when the collector gave nothing, or one object that another hook has already seen. */
static bool refill_source(struct batch *batch)
{
    batch->sampler->last_object = 0;
    collector.generic_malloc_many(batch->size, GC_I_NORMAL, &batch->source);
    return batch->source && batch->sampler->last_object != (uintptr_t)batch->source;
}

static uint64_t draw_length(struct allocation_sampler *sampler, size_t size)
{
    uint64_t to_end = gaps_draw_other(&sampler->gaps, MEAN_BATCH_BYTES);
    return 1 + (uint32_t)min_u64(to_end, sampler->gaps.bytes_left) / (uint32_t)size;
}

static bool is_due_for_shift(struct allocation_sampler *sampler)
{
    if (batch_passes_unshifted(sampler))
        return false;
    sampler->refills_to_shift =
        gaps_draw_other(&sampler->gaps, sampler->gaps.interval_bytes / SHIFTS_PER_SAMPLE) /
        MEAN_BATCH_BYTES;
    return true;
}

/* Makes one of the collector's lists the source, and returns its length up to the point that it
 * holds, or 0. As in free_lists.c, it counts as the longest that it could be. */
static uint64_t length_to_point(struct batch *batch)
{
    struct gaps *gaps = &batch->sampler->gaps;
    uint64_t longest_bytes = MEAN_BATCH_BYTES + batch->size;
    if (!refill_source(batch))
        return 0;
    if (gaps->bytes_left >= longest_bytes) {
        gaps->bytes_left -= longest_bytes;
        return 0;
    }
    void *first = batch->source, *last = first;
    uint64_t count = 1 + follow(&last, UINT64_MAX);
    uint64_t length = 1 + gaps->bytes_left / batch->size;
    if (length > count) {
        gaps_draw(gaps);
        return 0;
    }
    batch->source = NULL;
    take_spare(batch);
    *(void **)last = batch->source;
    batch->source = first;
    batch->source_count += count;
    return length;
}

void *batch_allocate(struct thread *thread, size_t size, const void *frame)
{
    struct allocation_sampler *sampler = sampler_of(thread);
    struct batch batch = {
        .sampler = sampler, .spare = &sampler->spares[(size - 1) / GRANULE_BYTES], .size = size};
    if (is_due_for_shift(sampler)) {
        batch.wanted = draw_length(sampler, size);
        take_spare(&batch);
    } else {
        batch.wanted = length_to_point(&batch);
    }
    uint64_t length = batch.wanted;
    while (batch.wanted && (batch.source || refill_source(&batch)))
        move_objects(&batch);
    if (!batch.list)
        return batch.source;
    if (batch.source)
        keep_spare(&batch);
    if (gaps_pass(&sampler->gaps, (length - batch.wanted) * size))
        sampler_record(thread, batch.list, collector.size(batch.list), frame);
    return batch.list;
}
