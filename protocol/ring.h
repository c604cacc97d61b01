/* The ring in shared memory: many producers, one consumer, one order of events.
 *
 * A producer claims space by advancing `head`, marks it pending, copies a finished message in and
 * commits it. It never waits for another: one that is suspended there delays only the consumer. The
 * consumer zeroes what it has read before it advances `tail`. Samples may fill three quarters of
 * the ring, so the definitions that they depend on still fit. */
#ifndef PROTOCOL_RING_H
#define PROTOCOL_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/counters.h"
#include "protocol/clock_mailbox.h"

#define RING_NAME_PREFIX "rtprof-ring:"

enum {
    RING_HEADER_BYTES = 4096
};

/* A message starts with one word: its body's size, its type, and these. */
#define RING_PENDING (UINT64_C(1) << 62)
#define RING_COMMITTED (UINT64_C(1) << 63)
#define RING_WORD(type, size) ((uint64_t)(type) << 32 | (uint64_t)(size))
#define RING_WORD_TYPE(word) ((unsigned)((word) >> 32 & 0xffff))
#define RING_WORD_SIZE(word) ((uint32_t)(word))

struct ring_header {
    _Alignas(64) _Atomic uint64_t head;
    _Atomic uint64_t tail; /* beside the head, so that the consumer can move both in one step */
    _Atomic uint64_t counters[COUNTER_COUNT];
    _Atomic uint32_t doorbell;        /* a futex; rises when the recorder must not wait to look */
    _Atomic uint32_t snapshots_begun; /* follows `snapshots_wanted` */
    _Alignas(64) struct clock_mailbox clocks;
    /* The recorder writes the rest. */
    _Alignas(64) _Atomic uint32_t wants_no_more; /* a limit on time or samples was reached */
    _Atomic uint32_t snapshots_wanted;
};

_Static_assert(sizeof(struct ring_header) <= RING_HEADER_BYTES, "the header fits its page");

/* Each side keeps its own copy of this, since the other can write to the header. */
struct ring {
    struct ring_header *header;
    uint64_t capacity; /* a power of two */
};

static inline _Atomic uint64_t *ring_word_at(const struct ring *ring, uint64_t position)
{
    char *data = (char *)ring->header + RING_HEADER_BYTES;
    return (_Atomic uint64_t *)(data + (position & (ring->capacity - 8)));
}

#endif
