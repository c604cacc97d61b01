#include "protocol/handler/ring_write.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "protocol/messages.h"

size_t ring_parts_size(const struct ring_part *parts, size_t part_count)
{
    size_t size = 0;
    for (size_t i = 0; i < part_count; i++)
        size += parts[i].size;
    return round_up(size, 8);
}

void ring_parts_copy(void *target, const struct ring_part *parts, size_t part_count)
{
    char *at = target;
    for (size_t i = 0; i < part_count; at += parts[i++].size)
        if (parts[i].size)
            memcpy(at, parts[i].bytes, parts[i].size);
}

void ring_doorbell(const struct ring *ring)
{
    atomic_fetch_add(&ring->header->doorbell, 1);
    syscall(SYS_futex, &ring->header->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
}

/* Whenever another eighth of the ring is in use. */
static void ring_doorbell_if_filling(const struct ring *ring, uint64_t used, uint64_t added)
{
    if ((used ^ (used + added)) >= ring->capacity / 8)
        ring_doorbell(ring);
}

/* A message never wraps: padding fills the end of the ring instead. */
static _Atomic uint64_t *ring_reserve(const struct ring *ring, uint64_t size, uint64_t limit,
                                      uint64_t *used)
{
    struct ring_header *header = ring->header;
    for (;;) {
        uint64_t tail = atomic_load_explicit(&header->tail, memory_order_acquire);
        uint64_t head = atomic_load(&header->head);
        uint64_t to_end = ring->capacity - (head & (ring->capacity - 8));
        uint64_t padding = size > to_end ? to_end : 0;
        if (head + padding + size - tail > limit) {
            if (tail == atomic_load(&header->tail))
                return NULL;
        } else if (atomic_compare_exchange_weak(&header->head, &head, head + padding + size)) {
            if (padding)
                atomic_store(ring_word_at(ring, head),
                             RING_COMMITTED | RING_WORD(MESSAGE_PADDING, padding - 8));
            *used = head + padding - tail;
            return ring_word_at(ring, head + padding);
        }
    }
}

bool ring_write(const struct ring *ring, enum ring_priority priority, unsigned type,
                const struct ring_part *parts, size_t part_count)
{
    size_t size = ring_parts_size(parts, part_count);
    uint64_t limit = priority == RING_SAMPLE ? ring->capacity / 4 * 3 : ring->capacity;
    uint64_t used;
    _Atomic uint64_t *word = ring_reserve(ring, size + 8, limit, &used);
    if (!word)
        return false;
    atomic_store_explicit(word, RING_PENDING | RING_WORD(type, size), memory_order_relaxed);
    ring_parts_copy((void *)(word + 1), parts, part_count);
    atomic_store_explicit(word, RING_COMMITTED | RING_WORD(type, size), memory_order_release);
    ring_doorbell_if_filling(ring, used, size + 8);
    return true;
}
