/* The sampled blocks of malloc. The file numbers them apart from the collector's objects. */
#ifndef RECORDER_IMAGE_MALLOC_BLOCKS_H
#define RECORDER_IMAGE_MALLOC_BLOCKS_H

#include "recorder/image/image.h"

void malloc_blocks_add(struct image *image, const struct message *message);
void malloc_blocks_bury(struct image *image, const struct message *message);
void malloc_blocks_carry_over(struct image *image, const catalog_stacks *old_stacks);
void malloc_blocks_free(struct image *image);

#endif
