/* Writes the samples: time, allocations and collections. */
#ifndef RECORDER_IMAGE_SAMPLES_H
#define RECORDER_IMAGE_SAMPLES_H

#include "recorder/image/image.h"

struct parsed_sample {
    const struct sample_head *head;
    const void *payload;
    size_t payload_size;
    uint32_t context, stack; /* ids in the file */
};

/* Checks a sample's message, counts it, and defines its stack and context. False when it is damaged
 * or not wanted. On true the caller writes one record, with sample_write_start. */
bool sample_accept(struct image *image, const struct message *message, size_t least_payload_size,
                   struct parsed_sample *sample);
/* Writes the time, context and stack; `more_fields` values must follow. */
void sample_write_start(struct image *image, unsigned type, const struct parsed_sample *sample,
                        size_t more_fields);
void image_record_sample(struct image *image, const struct message *message);

#endif
