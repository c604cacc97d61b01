#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/process.h"

/* The mark is a lock on one byte, whose offset holds the process's id and, above that, its
 * namespace. Unlike the file's contents, it is there from the start and goes with the recorder. */
enum {
    PID_BITS = 24
};

static const uint64_t ending_patience_ns = 30 * NS_PER_SECOND;

static off_t first_mark(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? (off_t)(uint32_t)status.st_ino << PID_BITS : 0;
}

void output_file_mark(int fd, pid_t pid)
{
    struct flock mark = {.l_type = F_WRLCK, .l_start = first_mark() + pid, .l_len = 1};
    fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = first_mark()});
    if (pid)
        fcntl(fd, F_OFD_SETLK, &mark);
}

static bool is_being_ended(int fd)
{
    off_t first = first_mark();
    struct flock mark = {.l_type = F_RDLCK, .l_start = first, .l_len = 1 << PID_BITS};
    return fcntl(fd, F_OFD_GETLK, &mark) == 0 && mark.l_type != F_UNLCK && mark.l_len == 1 &&
           process_has_ended((pid_t)(mark.l_start - first));
}

void output_file_await(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    for (uint64_t start_ns = monotonic_ns();
         is_being_ended(fd) && monotonic_ns() - start_ns < ending_patience_ns;)
        usleep(500);
    close(fd);
}

static bool open_for_writing(struct output_file *file, const char *path, struct error *error)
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
    return true;
}

/* A recording that rotates lets go of each file once another has taken its name. */
static bool lock_under_its_name(const struct output_file *file)
{
    struct stat opened, named;
    if (fstat(file->fd, &opened) != 0 || !S_ISREG(opened.st_mode))
        return true;
    if ((flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        stat(file->path, &named) != 0 || named.st_ino != opened.st_ino)
        return false;
    output_file_mark(file->fd, getpid());
    return true;
}

bool output_file_open(struct output_file *file, const char *path, struct error *error)
{
    /* A recorder whose last daemon has just ended holds on for a second more. */
    enum {
        ATTEMPTS = 150,
        PAUSE_US = 10000
    };
    output_file_await(path);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (!open_for_writing(file, path, error))
            return false;
        if (lock_under_its_name(file))
            return true;
        close(file->fd);
        usleep(PAUSE_US);
    }
    return FAIL(error, "another recording is writing %s; choose another output file", path);
}

void output_file_abandon(struct output_file *file)
{
    if (file->is_new)
        unlink(file->path);
    close(file->fd);
}

int file_copy_start(int fd, int source, size_t size)
{
    for (off_t at = 0; (size_t)at < size;) {
        ssize_t sent = sendfile(fd, source, &at, size - (size_t)at);
        if (sent <= 0)
            return sent < 0 ? errno : ENODATA;
    }
    return 0;
}
