/* A program can have more processes and threads than the recorder may have descriptors. What is
 * held for each of those gets the lower half of the numbers, and must do without beyond it. The
 * rest is for modules, files and requests. */
#ifndef RECORDER_FILE_DESCRIPTORS_H
#define RECORDER_FILE_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "protocol/channel.h"

/* The soft limit. */
uint64_t descriptors_limit(void);
/* Raises the soft limit to the hard one. */
void descriptors_raise_limit(void);
/* For a descriptor that would be held for a process or a thread: returns it, or closes it and
 * returns -1. It may be -1 already. */
int descriptor_keep_if_plenty(int fd);

/* Places that are held for one connection and what it carries. Zeroed at first. */
struct spare_descriptors {
    int fds[1 + CHANNEL_MAX_FDS];
    size_t count;
};

/* Returns whether it got them all. `any_fd` is an open descriptor. */
bool spare_descriptors_hold(struct spare_descriptors *spares, int any_fd);
void spare_descriptors_release(struct spare_descriptors *spares);

#endif
