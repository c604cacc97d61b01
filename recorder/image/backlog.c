#include "recorder/image/backlog.h"

#include "base/common.h"
#include "recorder/file/catalog.h"

/* Of all the backlogs together. Past it the rings fill up, and the processes count what they drop.
 */
enum {
    LIMIT_IN_RINGS = 32
};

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
    while (ring_drain(&image->reader, false, &batch) && batch.count < unread)
        continue;
    recorder->backlog_bytes += batch.count;
    if (!batch.count || !ARRAY_PUSH(&image->backlog, batch))
        ARRAY_FREE(&batch);
}

/* Handles the backlog and the ring's next piece, and returns whether the ring has more. */
static bool handle_piece(struct image *image, bool has_ended, message_handler *handle,
                         uint64_t *drained)
{
    struct recorder *recorder = image->recorder;
    message_batch *latest = &recorder->latest_batch;
    latest->count = 0;
    pthread_mutex_lock(&recorder->rings_lock);
    message_batches earlier = image->backlog;
    image->backlog = (message_batches){0};
    bool has_more = ring_drain(&image->reader, has_ended, latest);
    image->is_damaged |= image->reader.damaged != 0;
    bool lacked_memory = image->reader.lacked_memory;
    image->reader.lacked_memory = false;
    pthread_mutex_unlock(&recorder->rings_lock);
    catalog_check(&recorder->catalog, !lacked_memory);

    *drained += latest->count;
    ARRAY_EACH(batch, &earlier) {
        message_batch_handle(batch, handle, image);
        *drained += batch->count;
        recorder->backlog_bytes -= batch->count;
        ARRAY_FREE(batch);
    }
    ARRAY_FREE(&earlier);
    message_batch_handle(latest, handle, image);
    return has_more;
}

/* A ring's worth at most, so that a busy process cannot keep the recorder from the others. */
uint64_t backlog_drain(struct image *image, bool has_ended, message_handler *handle)
{
    uint64_t drained = 0;
    for (uint64_t taken = 0; taken < image->reader.ring.capacity; taken += RING_PIECE_BYTES)
        if (!handle_piece(image, has_ended, handle, &drained))
            break;
    return drained;
}
