/* The ids of whole stacks that were seen lately. Where every allocation is recorded, most repeat
 * one of a few, and finding it here is much cheaper than going down the tree frame by frame.
 * Zeroed, it is empty. */
#ifndef RECORDER_IMAGE_RECENT_STACKS_H
#define RECORDER_IMAGE_RECENT_STACKS_H

#include "protocol/messages.h"

struct recent_stacks {
    struct recent_stack *slots;
};

/* Where the id of the stack that follows `head` is kept. If that holds 0, the caller fills it in.
 * NULL for a stack that is not worth keeping, and when memory ran out. */
uint32_t *recent_stacks_id(struct recent_stacks *recent, const struct sample_head *head);
void recent_stacks_free(struct recent_stacks *recent);

#endif
