/* Hands each of a process's messages to the code that records it. */
#ifndef RECORDER_IMAGE_MESSAGES_H
#define RECORDER_IMAGE_MESSAGES_H

#include "recorder/image/image.h"

/* Returns how many bytes of messages there were. */
uint64_t image_drain(struct image *image, bool has_ended);

#endif
