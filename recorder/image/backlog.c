#include "recorder/image/backlog.h"

#include <string.h>

#include "base/common.h"
#include "recorder/file/catalog.h"

/* Of all the backlogs together. Past it the rings fill up, and the processes count what they drop.
 */
enum {
    LIMIT_IN_RINGS = 32
};

/* In a batch, a message is its first word, its body, and a word of zeros. */
enum {
    WORD_BYTES = sizeof(uint64_t)
};

struct copying {
    struct ring_reader *reader;
    message_batch *batch;
};

static void copy_message(void *argument, const struct message *message)
{
    const struct copying *copying = argument;
    message_batch *batch = copying->batch;
    size_t end = batch->count + WORD_BYTES + message->size + WORD_BYTES;
    if (!ARRAY_RESERVE(batch, end)) {
        copying->reader->lacked_memory = true;
        return;
    }
    uint64_t word = RING_WORD(message->type, message->size);
    memcpy(batch->items + batch->count, &word, WORD_BYTES);
    memcpy(batch->items + batch->count + WORD_BYTES, message->body, message->size + WORD_BYTES);
    batch->count = end;
}

static void copy_ring(struct image *image, bool has_ended, message_batch *batch)
{
    ring_drain(&image->reader, has_ended, copy_message, &(struct copying){&image->reader, batch});
}

void backlog_relieve_ring(struct image *image)
{
    struct recorder *recorder = image->recorder;
    const struct ring *ring = &image->reader.ring;
    uint64_t unread = min_u64(ring->header->head - image->reader.tail, ring->capacity);
    uint64_t limit = min_u64(LIMIT_IN_RINGS * recorder->settings.ring_bytes, RING_MAX_BYTES);
    message_batch batch = {0};
    if (unread < ring->capacity / 16 || recorder->backlog_bytes >= limit ||
        !ARRAY_RESERVE(&image->backlog, image->backlog.count + 1) ||
        !ARRAY_RESERVE(&batch, unread + unread / 2))
        return;
    copy_ring(image, false, &batch);
    recorder->backlog_bytes += batch.count;
    if (!batch.count || !ARRAY_PUSH(&image->backlog, batch))
        ARRAY_FREE(&batch);
}

static void handle_batch(struct image *image, const message_batch *batch, message_handler *handle)
{
    for (size_t at = 0; at < batch->count;) {
        uint64_t word;
        memcpy(&word, batch->items + at, WORD_BYTES);
        struct message message = {RING_WORD_TYPE(word), batch->items + at + WORD_BYTES,
                                  RING_WORD_SIZE(word)};
        handle(image, &message);
        at += WORD_BYTES + message.size + WORD_BYTES;
    }
}

uint64_t backlog_drain(struct image *image, bool has_ended, message_handler *handle)
{
    struct recorder *recorder = image->recorder;
    message_batch *latest = &recorder->latest_batch;
    latest->count = 0;
    pthread_mutex_lock(&recorder->rings_lock);
    message_batches earlier = image->backlog;
    image->backlog = (message_batches){0};
    copy_ring(image, has_ended, latest);
    image->is_damaged |= image->reader.damaged != 0;
    bool lacked_memory = image->reader.lacked_memory;
    image->reader.lacked_memory = false;
    pthread_mutex_unlock(&recorder->rings_lock);
    catalog_check(&recorder->catalog, !lacked_memory);

    uint64_t drained = latest->count;
    ARRAY_EACH(batch, &earlier) {
        handle_batch(image, batch, handle);
        drained += batch->count;
        recorder->backlog_bytes -= batch->count;
        ARRAY_FREE(batch);
    }
    ARRAY_FREE(&earlier);
    handle_batch(image, latest, handle);
    return drained;
}
