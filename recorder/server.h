/* The recorder's event loop: admits processes, drains their rings, and notices when they end. */
#ifndef RECORDER_SERVER_H
#define RECORDER_SERVER_H

#include "protocol/channel.h"
#include "recorder/file/descriptors.h"
#include "recorder/session.h"
#include "recorder/stand_in.h"
#include "recorder/watch_list.h"

struct server_connection {
    int fd;
    pid_t pid;
    uint64_t accepted_ns;
};

struct server {
    struct recorder *recorder;
    int listener;
    int first_output; /* emptied and begun only when a process connects */
    pid_t program;    /* its descendants are admitted whichever user they run as */
    /* Answers the requests of `program` to sync and to finish. To answer later, it keeps
     * `*connection` by setting it to -1. */
    void (*on_sync)(struct server *server, const struct request *request, int *connection);
    ARRAY(struct server_connection) connections;
    struct watch_list watched;
    struct spare_descriptors spares;
    uint64_t next_accept_ns; /* later than now while no connection can be taken */
    struct stand_in stand_in;
    uint64_t next_drain_ns, next_flush_ns, next_asking_ns;
    uint64_t pause_ns; /* between drains */
};

/* Waits for the next thing to do, at most some tens of milliseconds, and does it. Returns whether
 * `extra_fd` (-1 for none) can be read. */
bool server_step(struct server *server, int extra_fd);
/* Does all that can be done without waiting. */
void server_catch_up(struct server *server);

/* Lifts the limit on descriptors and ignores the signals of a failed write. Call it after starting
 * the program, which must not inherit either. */
void server_prepare_process(void);

#endif
