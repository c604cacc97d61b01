/* The recorder's view of the program's first process, which is not its child. */
#ifndef TOOLS_RECORD_PROGRAM_H
#define TOOLS_RECORD_PROGRAM_H

#include <sys/types.h>

#include "base/error.h"
#include "recorder/session.h"

struct program {
    pid_t pid;
    int pidfd;              /* ready once it has ended; -1 where the kernel refuses one */
    int directory;          /* its folder in /proc */
    uint64_t cpu_before_ns; /* what the process had used before it became the program */
};

/* `pid` is the caller's own when that is about to become the program. */
bool program_open(struct program *program, pid_t pid, struct error *error);
bool program_has_ended(const struct program *program);
/* Fills in how it ended, if the kernel still tells: before Linux 6.15, only until it is reaped. */
bool program_read_status(const struct program *program, struct outcome *outcome);
/* Whether it has a descriptor for the same file as our `fd`. Tries `guess` first, and sets it. */
bool program_shares(const struct program *program, int fd, int *guess);
/* Whether a descendant may yet connect to `recorder`, such as a daemon that is just starting. */
bool program_left_descendants(const struct program *program, const char *recorder);

#endif
