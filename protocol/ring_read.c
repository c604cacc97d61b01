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
    ARRAY_FREE(&reader->copy);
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

static void release(struct ring_reader *reader, uint64_t size)
{
    memset((void *)ring_word_at(&reader->ring, reader->tail), 0, size);
    reader->tail += size;
    reader->stuck_since_ns = 0;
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
        release(reader, 8);
    while (reader->tail < head &&
           !is_plausible(reader, *ring_word_at(&reader->ring, reader->tail), head));
}

static bool copy_body(struct ring_reader *reader, struct message *message)
{
    if (!ARRAY_RESERVE(&reader->copy, message->size + 8))
        return false;
    memcpy(reader->copy.items, (const void *)(ring_word_at(&reader->ring, reader->tail) + 1),
           message->size);
    memset(reader->copy.items + message->size, 0, 8);
    message->body = reader->copy.items;
    return true;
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

/* An empty ring starts again at its first byte, so that only a few pages are ever in use, and those
 * stay in the processor's cache. This fails if a producer has just claimed space. */
static void rewind_if_empty(struct ring_reader *reader)
{
    uint64_t start = round_up(reader->tail, reader->ring.capacity);
    if (swap_both_words(reader->ring.header, reader->tail, start))
        reader->tail = start;
}

uint64_t ring_drain(struct ring_reader *reader, bool producers_are_gone, message_handler *handle,
                    void *argument)
{
    _Atomic uint64_t *shared_tail = &reader->ring.header->tail;
    uint64_t start = reader->tail;
    uint64_t published = start;
    for (uint64_t head = read_head(reader); reader->tail < head;) {
        uint64_t word = atomic_load(ring_word_at(&reader->ring, reader->tail));
        bool plausible = is_plausible(reader, word, head);
        bool is_unfinished = word == 0 || (plausible && (word & RING_PENDING));
        if (is_unfinished && !producers_are_gone && !is_abandoned(reader, head))
            break;
        if (!plausible) {
            reader->damaged++;
            skip_damage(reader, head);
            continue;
        }
        struct message message = {RING_WORD_TYPE(word), NULL, RING_WORD_SIZE(word)};
        if (is_unfinished)
            reader->damaged++;
        else if (message.type != MESSAGE_PADDING && !copy_body(reader, &message))
            reader->lacked_memory = true;
        release(reader, message.size + 8);
        /* Producers read the tail at every write, so it moves in large steps. */
        if (reader->tail - published >= reader->ring.capacity / 16)
            atomic_store(shared_tail, published = reader->tail);
        if (message.body)
            handle(argument, &message);
    }
    atomic_store(shared_tail, reader->tail);
    uint64_t drained = reader->tail - start;
    rewind_if_empty(reader);
    return drained;
}
