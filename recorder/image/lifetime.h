/* An image from its hello to its end, across the files of a recording. */
#ifndef RECORDER_IMAGE_LIFETIME_H
#define RECORDER_IMAGE_LIFETIME_H

#include "recorder/image/image.h"

/* Takes `pidfd`, which may be -1. NULL when the ring is not valid. */
struct image *image_open(struct recorder *recorder, pid_t pid, const struct request *hello,
                         int ring_fd, int pidfd);
void image_begin_file(struct image *image, const catalog_stacks *old_stacks);
/* Drains it for the last time, and frees it. */
void image_close(struct image *image);

#endif
