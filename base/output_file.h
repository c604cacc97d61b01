/* The output is opened before anything starts, so that a bad path fails early, but is not emptied:
 * an existing profile is replaced only by a recording that did start. */
#ifndef BASE_OUTPUT_FILE_H
#define BASE_OUTPUT_FILE_H

#include <sys/types.h>

#include "base/error.h"

struct output_file {
    const char *path; /* borrowed */
    int fd;
    bool is_new;
};

/* Refuses a file that another recording is writing. */
bool output_file_open(struct output_file *file, const char *path, struct error *error);
/* For a recording that did not start: closes the file, and removes it if it was made for this. */
void output_file_abandon(struct output_file *file);

/* A recorder ends its file a moment after a program that could not wait for it, as in a crash. So a
 * file is marked with the process whose end it has yet to record: at first the one that opened it.
 * A `pid` of 0 removes the mark, and so does closing the file. */
void output_file_mark(int fd, pid_t pid);
/* Waits while the file is marked with a process that has ended, but not for a stuck recorder. */
void output_file_await(const char *path);

/* Writes the first `size` bytes of `source` to `fd`. Returns an errno value. */
int file_copy_start(int fd, int source, size_t size);

#endif
