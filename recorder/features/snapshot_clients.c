#include "recorder/features/snapshot_clients.h"

#include <unistd.h>

#include "recorder/image/extension.h"

void snapshot_client_answer(int fd, const char *problem)
{
    if (fd < 0)
        return;
    extension_reply(fd, problem);
    close(fd);
}

int snapshot_clients_take(snapshot_clients *clients, const struct image *image)
{
    ARRAY_EACH(client, clients) {
        if (client->image != image)
            continue;
        int fd = client->fd;
        *client = clients->items[--clients->count];
        return fd;
    }
    return -1;
}

/* Returns why the client cannot wait, or NULL. */
static const char *enlist(snapshot_clients *clients, struct image *image, int fd)
{
    if (!image || image->recorder->has_reached_limit)
        return "its recording has ended";
    if (!image->reader.ring.header->counters[COUNTER_COLLECTOR_VERSION])
        return "it has not loaded libgc";
    snapshot_client_answer(snapshot_clients_take(clients, image),
                           "a later request took the place of this one");
    if (!ARRAY_PUSH(clients, (struct snapshot_client){image, fd}))
        return "its recorder is out of memory";
    image->reader.ring.header->snapshots_wanted++;
    return NULL;
}

void snapshot_clients_add(snapshot_clients *clients, struct recorder *recorder, pid_t pid,
                          int *connection)
{
    const char *problem = enlist(clients, image_find(recorder, pid), *connection);
    if (problem)
        snapshot_client_answer(*connection, problem);
    *connection = -1;
}
