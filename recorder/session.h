/* The life of a recording and of each of its files: the header, the flushes and the end. */
#ifndef RECORDER_SESSION_H
#define RECORDER_SESSION_H

#include "base/error.h"
#include "recorder/file/recorder.h"

/* How the program ended, as far as the recorder's owner knows. */
struct outcome {
    bool is_complete;
    bool has_status;
    int exit_status, signal;
    uint64_t program_cpu_ns;
};

/* The recorder must not move afterwards. It borrows `command`. */
void recorder_init(struct recorder *recorder, const struct settings *settings, const char *command);
void recorder_free(struct recorder *recorder);
/* Empties `fd`, which it borrows, and starts a file there that stands alone: the header, and the
 * objects that are still alive. */
void recorder_begin_file(struct recorder *recorder, int fd);
/* Makes the file whole. More may be recorded after it, and then it must be ended again. */
bool recorder_end_file(struct recorder *recorder, const struct outcome *outcome,
                       struct error *error);
/* Writes the file as it is so far, made whole, to `fd`. */
bool recorder_copy_file(struct recorder *recorder, int fd, struct error *error);
/* Returns how full the fullest ring was, from 0 to 1. */
double recorder_drain(struct recorder *recorder);
void recorder_flush(struct recorder *recorder);

#endif
