#include "runtime/handler/send.h"

#include <string.h>

#include "runtime/handler/definitions.h"
#include "runtime/handler/wait.h"

/* After one wait in vain there are no more until a message fits, so a dead recorder costs the host
 * one second in all. */
static bool wait_for_room(struct recording *recording, unsigned attempt)
{
    enum {
        PAUSE_NS = 100000,
        MAX_ATTEMPTS = 6000
    };
    if (attempt >= MAX_ATTEMPTS)
        recording->recorder_is_slow = true;
    if (recording->recorder_is_slow || !recording_accepts(recording))
        return false;
    pause_briefly(PAUSE_NS);
    return true;
}

static bool is_half_full(const struct ring *ring)
{
    uint64_t tail = ring->header->tail;
    return ring->header->head - tail > ring->capacity / 2;
}

bool recording_send(struct recording *recording, enum ring_priority priority, unsigned type,
                    const struct ring_part *parts, size_t part_count, bool may_wait)
{
    unsigned attempt = 0;
    /* What can wait leaves room for the handlers' samples, which cannot. */
    while (may_wait && is_half_full(&recording->ring) && wait_for_room(recording, attempt))
        attempt++;
    while (!definitions_send(recording) ||
           !ring_write(&recording->ring, priority, type, parts, part_count))
        if (!may_wait || !wait_for_room(recording, attempt++))
            return false;
    if (priority == RING_SAMPLE && recording->recorder_is_slow && !is_half_full(&recording->ring))
        recording->recorder_is_slow = false;
    return true;
}

bool recording_note(struct recording *recording, unsigned type, const struct ring_part *parts,
                    size_t part_count, bool may_wait)
{
    if (!recording_enter(recording))
        return false;
    bool sent = recording_send(recording, RING_ESSENTIAL, type, parts, part_count, may_wait);
    if (!sent)
        recording_count(recording, COUNTER_LOST_NOTES, 1);
    recording_leave(recording);
    return sent;
}

void agent_warn(const char *text)
{
    EACH_RECORDING(recording)
        recording_note(recording, MESSAGE_WARNING, &(struct ring_part){text, strlen(text) + 1}, 1,
                       false);
}
