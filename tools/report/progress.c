#include "tools/report/progress.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "tools/report/destination.h"

enum {
    QUIET_MS = 500,
    REFRESH_MS = 200
};

static bool finishes_within(struct progress *progress, uint64_t milliseconds)
{
    struct timespec deadline = timespec_of(monotonic_ns() + milliseconds * NS_PER_MS);
    return TEMP_FAILURE_RETRY(sem_clockwait(&progress->finished, CLOCK_MONOTONIC, &deadline)) == 0;
}

static void draw(const struct progress *progress, uint64_t start_ns)
{
    struct stat status;
    off_t position = lseek(progress->fd, 0, SEEK_CUR);
    if (position >= 0 && fstat(progress->fd, &status) == 0 && position < status.st_size)
        dprintf(STDERR_FILENO, "\r%s: %.0f%%\033[K", progress->activity,
                100 * (double)position / (double)status.st_size);
    else
        dprintf(STDERR_FILENO, "\r%s: %.1f s\033[K", progress->activity,
                (double)(monotonic_ns() - start_ns) / 1e9);
}

static void *show_progress(void *argument)
{
    struct progress *progress = argument;
    uint64_t start_ns = monotonic_ns();
    if (finishes_within(progress, QUIET_MS))
        return NULL;
    do
        draw(progress, start_ns);
    while (!finishes_within(progress, REFRESH_MS));
    dprintf(STDERR_FILENO, "\r\033[K");
    return NULL;
}

void progress_start(struct progress *progress, const char *activity, int fd)
{
    *progress = (struct progress){.activity = activity, .fd = fd};
    progress->is_running = terminal_takes_escapes(STDERR_FILENO) &&
                           sem_init(&progress->finished, 0, 0) == 0 &&
                           pthread_create(&progress->thread, NULL, show_progress, progress) == 0;
}

void progress_stop(struct progress *progress)
{
    if (!progress->is_running)
        return;
    sem_post(&progress->finished);
    pthread_join(progress->thread, NULL);
    sem_destroy(&progress->finished);
    progress->is_running = false;
}
