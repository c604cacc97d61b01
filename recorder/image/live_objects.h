/* The sampled objects that are still alive. The agent knows them by address; the file, which holds
 * no addresses of objects, by the order of their records. */
#ifndef RECORDER_IMAGE_LIVE_OBJECTS_H
#define RECORDER_IMAGE_LIVE_OBJECTS_H

#include "recorder/image/image.h"

/* A sampled object that is not known to be dead. Ids are those of the current file. */
struct live_object {
    uint64_t address; /* 0 for a free slot */
    uint64_t id;
    uint64_t size_bytes, interval_bytes;
    uint32_t stack, thread, labels, object_type;
    uint32_t collections_before;
};

void live_objects_add(struct image *image, const struct live_object *object);
void live_objects_bury(struct image *image, const struct message *message);
/* Writes the object's stack and context into a new file, and returns the context, or 0. */
uint32_t live_object_carry(struct image *image, struct live_object *object,
                           const catalog_stacks *old_stacks);
void live_objects_carry_over(struct image *image, const catalog_stacks *old_stacks);

#endif
