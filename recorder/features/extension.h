/* What the recorder's extensions have in common. */
#ifndef RECORDER_FEATURES_EXTENSION_H
#define RECORDER_FEATURES_EXTENSION_H

#include <stdio.h>

#include "recorder/recorder.h"

/* The state in a slot of the recorder or of an image, zeroed at first. NULL when memory ran out,
 * which ends the file. */
static inline void *extension_state(struct recorder *recorder, void **slot, size_t size)
{
    if (!*slot)
        *slot = calloc(1, size);
    catalog_check(&recorder->catalog, *slot != NULL);
    return *slot;
}

/* Answers a request. The sender may be gone. */
static inline void extension_reply(int connection, const char *text)
{
    struct reply reply = {""};
    snprintf(reply.text, sizeof reply.text, "%s", text);
    send(connection, &reply, sizeof reply, MSG_NOSIGNAL);
}

#endif
