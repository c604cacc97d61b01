/* Completes a sample's stack with its root and markers, and finds it in the tree of stacks. */
#ifndef RECORDER_IMAGE_STACKS_H
#define RECORDER_IMAGE_STACKS_H

#include "recorder/image/image.h"

/* The id in the file of a sample's stack. */
uint32_t image_stack(struct image *image, struct image_thread *thread,
                     const struct sample_head *head, const uint64_t *frames, bool is_time_sample);

#endif
