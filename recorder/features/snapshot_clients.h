/* The `rt-record --snapshot` commands that wait for a snapshot to begin: one for each image at
 * most. A client is its connection, which is closed once it has been answered. */
#ifndef RECORDER_FEATURES_SNAPSHOT_CLIENTS_H
#define RECORDER_FEATURES_SNAPSHOT_CLIENTS_H

#include "recorder/image/image.h"

struct snapshot_client {
    const struct image *image;
    int fd;
};

typedef ARRAY(struct snapshot_client) snapshot_clients;

/* Passes the request on to the process, or refuses it. Either leaves `*connection` at -1. */
void snapshot_clients_add(snapshot_clients *clients, struct recorder *recorder, pid_t pid,
                          int *connection);
/* Hands over the client that waits on the image, or -1. */
int snapshot_clients_take(snapshot_clients *clients, const struct image *image);
/* `fd` may be -1, and `problem` is empty when all is well. */
void snapshot_client_answer(int fd, const char *problem);

#endif
