/* Waits until one of some descriptors can be read. It neither spins nor claims more than it knows
 * when the kernel or memory fails it. */
#ifndef RECORDER_WATCH_LIST_H
#define RECORDER_WATCH_LIST_H

#include <poll.h>
#include <stdint.h>

#include "base/array.h"

struct watch_list {
    ARRAY(struct pollfd) entries;
    size_t next; /* to be asked about */
};

void watch_list_clear(struct watch_list *list);
/* Ignores -1. */
void watch_list_add(struct watch_list *list, int fd);
void watch_list_wait(struct watch_list *list, uint64_t timeout_ns);
/* Ask about the descriptors in the order in which they were added, until the last of interest. */
bool watch_list_is_ready(struct watch_list *list, int fd);

#endif
