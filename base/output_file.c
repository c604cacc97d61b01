#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A recorder whose last daemon has just ended holds on for a second more. */
static bool lock_file(int fd)
{
    enum {
        ATTEMPTS = 150,
        PAUSE_US = 10000
    };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(PAUSE_US);
    }
    return false;
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
    *file = (struct output_file){path, open(path, flags | O_EXCL, 0666), true};
    if (file->fd < 0 && errno == EEXIST)
        *file = (struct output_file){path, open(path, flags, 0666), false};
    /* A device such as /dev/full refuses even an empty write. */
    if (file->fd < 0 || write(file->fd, "", 0) < 0) {
        error_format(error, "cannot write %s: %s; choose another output file", path,
                     strerror(errno));
        if (file->fd >= 0)
            close(file->fd);
        return false;
    }
    struct stat status;
    if (fstat(file->fd, &status) != 0 || !S_ISREG(status.st_mode) || lock_file(file->fd))
        return true;
    close(file->fd);
    return FAIL(error, "another recording is writing %s; choose another output file", path);
}

void output_file_abandon(struct output_file *file)
{
    close(file->fd);
    if (file->is_new)
        unlink(file->path);
}
