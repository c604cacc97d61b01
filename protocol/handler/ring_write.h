/* The producers' side of the ring. No locks, and no system call while the recorder keeps up. */
#ifndef PROTOCOL_HANDLER_RING_WRITE_H
#define PROTOCOL_HANDLER_RING_WRITE_H

#include "protocol/ring.h"

struct ring_part {
    const void *bytes;
    size_t size;
};

enum ring_priority {
    RING_SAMPLE,
    RING_ESSENTIAL,
};

void ring_doorbell(const struct ring *ring);

size_t ring_parts_size(const struct ring_part *parts, size_t part_count);
void ring_parts_copy(void *target, const struct ring_part *parts, size_t part_count);

/* Signal-safe. The body is the parts, padded with zeros to a whole word. False when full. */
bool ring_write(const struct ring *ring, enum ring_priority priority, unsigned type,
                const struct ring_part *parts, size_t part_count);

#endif
