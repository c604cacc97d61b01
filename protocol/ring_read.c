#include "protocol/ring_read.h"

#include <string.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "base/common.h"
#include "formats/settings.h"
#include "protocol/messages.h"
#include "protocol/sealed_memory.h"

static const uint64_t abandoned_after_ns = 10 * NS_PER_SECOND;

bool ring_reader_open(struct ring_reader *reader, int fd)
{
    uint64_t capacity = excess(sealed_memory_size(fd), RING_HEADER_BYTES);
    if (capacity < RING_MIN_BYTES || capacity > RING_MAX_BYTES || (capacity & (capacity - 1)))
        return false;
    void *memory = sealed_memory_map(fd, RING_HEADER_BYTES + capacity, NULL);
    if (!memory)
        return false;
    *reader = (struct ring_reader){.ring = {memory, capacity}};
    return true;
}

void ring_reader_close(struct ring_reader *reader)
{
    if (reader->ring.header)
        munmap(reader->ring.header, RING_HEADER_BYTES + reader->ring.capacity);
    reader->ring.header = NULL;
}

/* A thread that left by longjmp never finishes its message, while others write on behind it. In a
 * process that is merely stopped, the ring does not fill up. */
static bool is_abandoned(struct ring_reader *reader, uint64_t head)
{
    if (head - reader->tail < reader->ring.capacity / 2)
        return false;
    if (!reader->stuck_since_ns)
        reader->stuck_since_ns = monotonic_ns();
    return monotonic_ns() - reader->stuck_since_ns > abandoned_after_ns;
}

static bool is_plausible(const struct ring_reader *reader, uint64_t word, uint64_t head)
{
    uint64_t size = RING_WORD_SIZE(word);
    uint64_t state = word ^ RING_WORD(RING_WORD_TYPE(word), size);
    uint64_t to_end = reader->ring.capacity - (reader->tail & (reader->ring.capacity - 1));
    return (state == RING_COMMITTED || state == RING_PENDING) && size % 8 == 0 &&
           size + 8 <= min_u64(head - reader->tail, to_end);
}

static void skip_damage(struct ring_reader *reader, uint64_t head)
{
    do
        reader->tail += 8;
    while (reader->tail < head &&
           !is_plausible(reader, *ring_word_at(&reader->ring, reader->tail), head));
}

static void copy_message(struct ring_reader *reader, uint64_t word, message_batch *batch)
{
    size_t size = RING_WORD_SIZE(word);
    if (!ARRAY_RESERVE(batch, batch->count + size + 16)) {
        reader->lacked_memory = true;
        return;
    }
    char *copy = batch->items + batch->count;
    batch->count += size + 16;
    memcpy(copy, &word, 8);
    memset(copy + 8 + size, 0, 8);
    memcpy(copy + 8, (const void *)(ring_word_at(&reader->ring, reader->tail) + 1), size);
}

/* Gives the producers what was read from `start` on. */
static void release(const struct ring_reader *reader, uint64_t start)
{
    const struct ring *ring = &reader->ring;
    uint64_t size = reader->tail - start;
    uint64_t before_end = min_u64(size, ring->capacity - (start & (ring->capacity - 1)));
    memset((void *)ring_word_at(ring, start), 0, before_end);
    memset((void *)ring_word_at(ring, 0), 0, size - before_end);
    atomic_store(&ring->header->tail, reader->tail);
}

static uint64_t read_head(struct ring_reader *reader)
{
    uint64_t head = atomic_load(&reader->ring.header->head);
    if (head - reader->tail <= reader->ring.capacity && head % 8 == 0)
        return head;
    reader->damaged++;
    memset((void *)ring_word_at(&reader->ring, 0), 0, reader->ring.capacity);
    atomic_store(&reader->ring.header->head, reader->tail);
    return reader->tail;
}

/* An empty ring starts again at its first byte, so that only a few of its pages ever become
 * resident in the program. This fails if a producer has just claimed space. */
static void rewind_if_empty(struct ring_reader *reader)
{
    uint64_t start = round_up(reader->tail, reader->ring.capacity);
    if (swap_both_words(reader->ring.header, reader->tail, start))
        reader->tail = start;
}

/* False when the message at the tail is still being written. */
static bool take_message(struct ring_reader *reader, uint64_t head, bool producers_are_gone,
                         message_batch *batch)
{
    uint64_t word = atomic_load(ring_word_at(&reader->ring, reader->tail));
    bool plausible = is_plausible(reader, word, head);
    bool is_unfinished = word == 0 || (plausible && (word & RING_PENDING));
    if (is_unfinished && !producers_are_gone && !is_abandoned(reader, head))
        return false;
    reader->stuck_since_ns = 0;
    if (!plausible || is_unfinished)
        reader->damaged++;
    else if (RING_WORD_TYPE(word) != MESSAGE_PADDING)
        copy_message(reader, word, batch);
    if (plausible)
        reader->tail += RING_WORD_SIZE(word) + 8;
    else
        skip_damage(reader, head);
    return true;
}

bool ring_drain(struct ring_reader *reader, bool producers_are_gone, message_batch *batch)
{
    uint64_t start = reader->tail;
    uint64_t head = read_head(reader);
    uint64_t end = min_u64(head, start + RING_PIECE_BYTES);
    while (reader->tail < end && take_message(reader, head, producers_are_gone, batch))
        continue;
    release(reader, start);
    if (reader->tail < head)
        return reader->tail >= end;
    rewind_if_empty(reader);
    return false;
}

void message_batch_handle(const message_batch *batch, message_handler *handle, void *argument)
{
    for (size_t at = 0; at < batch->count;) {
        uint64_t word;
        memcpy(&word, batch->items + at, sizeof word);
        struct message message = {RING_WORD_TYPE(word), batch->items + at + 8,
                                  RING_WORD_SIZE(word)};
        handle(argument, &message);
        at += message.size + 16;
    }
}
