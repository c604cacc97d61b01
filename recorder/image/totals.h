/* A process's counters. A file gets what they have gained since they were last written. */
#ifndef RECORDER_IMAGE_TOTALS_H
#define RECORDER_IMAGE_TOTALS_H

#include "recorder/image/image.h"

void image_start_totals(struct image *image);
void image_totals_begin_file(struct image *image);
void image_write_totals(struct image *image, bool has_ended);

#endif
