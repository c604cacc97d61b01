/* How a feature takes part in recording. The table of them is in recorder/session.c. */
#ifndef RECORDER_IMAGE_EXTENSION_H
#define RECORDER_IMAGE_EXTENSION_H

#include <stdio.h>

#include "recorder/image/image.h"

/* Each call is optional. */
struct recorder_extension {
    /* For types that the core does not know. Returns whether it took the message. */
    bool (*on_message)(struct image *image, const struct message *message);
    /* Likewise. It may keep `fds[i]` by setting it to -1; a missing one is -1. To answer later, it
     * keeps `*connection` in the same way. `image` is the sender's, or NULL. */
    bool (*on_request)(struct recorder *recorder, struct image *image,
                       const struct request *request, int *fds, int *connection);
    /* A place for a plugin's frame, or for an address in no module; 0 to pass. */
    uint32_t (*name_frame)(struct image *image, uint64_t frame);

    /* Once to four times a second. */
    void (*on_flush)(struct recorder *recorder);
    /* Before each end record. */
    void (*on_file_end)(struct recorder *recorder);
    void (*on_image_end)(struct image *image);
    void (*on_free)(struct recorder *recorder);
};

#define CALL_EXTENSIONS(recorder, event, ...)                                                      \
    for (size_t slot_ = 0; slot_ < RECORDER_EXTENSIONS; slot_++)                                   \
        if ((recorder)->extension_table[slot_]->event)                                             \
    (recorder)->extension_table[slot_]->event(__VA_ARGS__)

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
