/* Hands finished files to the push program, one at a time and in order. The recorder never waits
 * for the network: while the server is away the files queue up, and past a limit the oldest is
 * given up. */
#ifndef TOOLS_RECORD_PUSHER_H
#define TOOLS_RECORD_PUSHER_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct push {
    pid_t pid;        /* 0 when none runs */
    int messages;     /* the far end of its stderr */
    bool has_trouble; /* it has said something */
};

/* A zeroed pusher is off, and does nothing. */
struct pusher {
    const char *url, *service; /* borrowed */
    char program[PATH_MAX];
    ARRAY(char *) environment;
    struct push push;
    ARRAY(int) waiting; /* descriptors, oldest first, since a file may lose its name meanwhile */
    uint64_t kept_files;
    uint64_t intervals, failures;
    struct error problem; /* the latest, which a retry may have overcome */
};

/* Checks the URL and the settings, and takes the credentials out of this process's environment.
 * Call it before the environment is made the profiled program's. `kept_files` is how many the disk
 * may hold, or 0 for any number. */
bool pusher_open(struct pusher *pusher, const char *url, const char *service, uint64_t kept_files,
                 struct error *error);
/* `fd` is a whole profile; it stays the caller's. */
void pusher_send(struct pusher *pusher, int fd);
/* Call often. Starts the next push when one has ended, and returns how many intervals are left. */
size_t pusher_advance(struct pusher *pusher);
/* The same, after waiting up to `patience_ns` for them all. */
size_t pusher_wait(struct pusher *pusher, uint64_t patience_ns);

/* Takes them out of the environment, which the program is to inherit. */
void pusher_hide_credentials(void);

#endif
