/* A process's resident memory. The recorder reads it, so that the host does not pay. */
#ifndef RECORDER_IMAGE_RESIDENT_H
#define RECORDER_IMAGE_RESIDENT_H

#include "recorder/image/image.h"

/* 0 when it is unknown. */
uint64_t image_resident_bytes(struct image *image);
/* Writes a record if it has changed enough to matter. Call it when the process has been active. */
void image_note_resident(struct image *image);

#endif
