/* Lines for the frames of a runtime that knows only offsets into its source files. Counting them
 * here costs the program nothing. */
#ifndef RECORDER_IMAGE_SOURCES_H
#define RECORDER_IMAGE_SOURCES_H

#include "recorder/image/image.h"
#include "symbols/source_line.h"

/* Replaces both offsets in `place` by lines, or by 0 if its file is not there with that size. */
void sources_find_lines(struct image *image, uint64_t file_bytes, struct source_line *place);
void sources_free(struct image *image);

#endif
