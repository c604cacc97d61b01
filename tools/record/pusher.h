/* Hands finished files to the push program, one process a file. The recorder never waits for the
 * network: while the server lags, a few pushes overlap and further intervals are skipped. */
#ifndef TOOLS_RECORD_PUSHER_H
#define TOOLS_RECORD_PUSHER_H

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

enum {
    MAX_PUSHES = 4
};

struct push {
    pid_t pid;    /* 0 for a free slot */
    int messages; /* the far end of its stderr */
};

/* A zeroed pusher is off, and does nothing. */
struct pusher {
    const char *url, *service; /* borrowed */
    char program[PATH_MAX];
    ARRAY(char *) environment;
    struct push pushes[MAX_PUSHES];
    uint64_t intervals, failures;
    struct error problem; /* the latest failure */
};

/* Checks the URL and the settings, and takes the credentials out of this process's environment.
 * Call it before the environment is made the profiled program's. */
bool pusher_open(struct pusher *pusher, const char *url, const char *service, struct error *error);
/* `fd` is a whole profile; it stays the caller's. */
void pusher_send(struct pusher *pusher, int fd);
/* Counts the pushes that have ended, and returns how many have not. */
size_t pusher_collect(struct pusher *pusher);
/* The same, after waiting up to `patience_ns` for them all. */
size_t pusher_wait(struct pusher *pusher, uint64_t patience_ns);
/* In a forked child: leaves the running pushes to the parent. */
void pusher_disown(struct pusher *pusher);

#endif
