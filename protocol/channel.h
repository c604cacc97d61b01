/* The recorder's socket. Every request is a fresh connection, because a descriptor kept open in the
 * host would not survive a daemon's closefrom. Nothing here allocates. */
#ifndef PROTOCOL_CHANNEL_H
#define PROTOCOL_CHANNEL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    CHANNEL_NAME_SIZE = 64,
    CHANNEL_PROTOCOL = 1,
    CHANNEL_MAX_FDS = 2,
    CHANNEL_TEXT_SIZE = 1024,
};

enum request_type {
    REQUEST_HELLO = 1, /* a new process image; carries its ring and, if the kernel can, a pidfd */
    REQUEST_SYNC,      /* make the file whole and current, and answer; may carry a warning */
    REQUEST_FINISH,    /* the same, for the last time; may carry an exit status and CPU time */
    REQUEST_SNAPSHOT_READY, /* carries a heap snapshot */
    REQUEST_SNAPSHOT_WANTED,
    REQUEST_LINE_COUNTS, /* carries the table of counts per line; answered once it is mapped */
    REQUEST_WARNING,     /* from a child that is not profiled, and so may have no ring */
    REQUEST_COPY,        /* carries a file, which is to get the profile so far */
};

struct request {
    uint32_t protocol;
    uint32_t type;
    uint64_t time_ns;
    uint64_t values[4];
    char text[CHANNEL_TEXT_SIZE]; /* for a hello, the command line */
};

struct reply {
    char text[CHANNEL_TEXT_SIZE]; /* a name that was asked for; otherwise a problem, or nothing */
};

/* An abstract socket whose name holds the user's id. Returns -1 with errno set. */
int channel_listen(char name[CHANNEL_NAME_SIZE]);

/* Sends a request, and waits up to `reply_timeout_ms` if `reply` is not NULL. Refuses a listener
 * that belongs to another user than the name says. False with errno set. */
bool channel_send(const char *name, struct request *request, const int *fds, int fd_count,
                  struct reply *reply, int reply_timeout_ms);

/* The parts of those two, for a socket that the caller has made. `user` is the caller as those who
 * connect will see it. */
bool channel_listen_on(int fd, uid_t user, char name[CHANNEL_NAME_SIZE]);
bool channel_connect(int fd, const char *name);
bool channel_send_on(int fd, struct request *request, const int *fds, int fd_count);
socklen_t channel_address(struct sockaddr_un *address, const char *name);

#endif
