/* Names frames: from a word of a sample to a place in the catalog. */
#ifndef RECORDER_IMAGE_FRAMES_H
#define RECORDER_IMAGE_FRAMES_H

#include "recorder/image/image.h"

uint32_t image_place(struct image *image, uint64_t frame);
/* For native code whose image may have ended. `runtimes` are those of all its mappings. */
uint32_t mapping_place(struct recorder *recorder, const struct mapping *mapping, uint32_t runtimes,
                       uint64_t address, bool is_plumbing);
/* Whether the frame's function has all of these. */
bool image_frame_has_roles(struct image *image, uint64_t frame, uint32_t roles);
/* A frame that stands for the function as a whole, without what is inlined at its start. */
uint64_t frame_of_function(uint64_t frame);
void image_define_name(struct image *image, const struct message *message);

#endif
