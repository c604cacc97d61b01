/* An object's type arrives after its sample, and the file wants both in one record. Each thread has
 * at most one sample waiting. It goes without a type when something that depends on it
 * comes first. */
#ifndef RECORDER_IMAGE_HELD_SAMPLES_H
#define RECORDER_IMAGE_HELD_SAMPLES_H

#include "recorder/image/image.h"

/* Returns whether it took the message. Releases the samples that must come before it. */
bool held_samples_offer(struct image *image, const struct message *message);
void held_samples_release(struct image *image);

#endif
