/* A line on stderr that says what takes so long. It appears only on a terminal, and only after a
 * while. A thread draws it, so the work itself needs to report nothing. */
#ifndef TOOLS_REPORT_PROGRESS_H
#define TOOLS_REPORT_PROGRESS_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct progress {
    const char *activity;
    int fd;
    bool is_running;
    pthread_t thread;
    sem_t finished;
};

/* The position of `fd` in its file tells how far the work is; -1 shows the time taken instead. */
void progress_start(struct progress *progress, const char *activity, int fd);
/* Erases the line. Stopping again does nothing. */
void progress_stop(struct progress *progress);

#endif
