/* Messages are first copied out of a ring, which is quick, and then recorded, which may take
 * seconds. So another thread can make room in the ring meanwhile, and what it takes out waits here.
 */
#ifndef RECORDER_IMAGE_BACKLOG_H
#define RECORDER_IMAGE_BACKLOG_H

#include "recorder/image/image.h"

/* Moves the ring's messages to the backlog, unless they are few or the recorder's backlogs are at
 * their limit. The caller holds `rings_lock`. */
void backlog_relieve_ring(struct image *image);

/* Handles all that was written before the call, the backlog first, and returns how many bytes it
 * handled. `handle` runs without the lock. */
uint64_t backlog_drain(struct image *image, bool has_ended, message_handler *handle);

#endif
