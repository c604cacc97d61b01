#include "tools/attach/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    UNMAPPED_USER = 65534 /* as a user namespace shows one that it does not know */
};

static bool join(pid_t tid, const char *kind)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", tid, kind);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && setns(fd, 0) == 0;
    if (fd >= 0)
        close(fd);
    return ok;
}

/* The owner of a container without root must join its user namespace first, and cannot come back.
 * So a child that shares our descriptors puts a new socket in the place of `fd`. */
static bool move_to_namespace(pid_t tid, int fd, int type)
{
    int status = -1;
    pid_t child = (pid_t)syscall(SYS_clone, (long)CLONE_FILES, 0L, 0L, 0L, 0L);
    if (child == 0) {
        bool has_joined = join(tid, "net") || (join(tid, "user") && join(tid, "net"));
        int made = has_joined ? socket(AF_UNIX, type, 0) : -1;
        _exit(made < 0 || dup3(made, fd, O_CLOEXEC) < 0 || close(made) != 0);
    }
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, (int)__WCLONE));
    return status == 0;
}

int sockets_make(const struct target *target, int flags, struct error *error)
{
    const int type = SOCK_SEQPACKET | SOCK_CLOEXEC | flags;
    int fd = socket(AF_UNIX, type, 0);
    if (fd < 0) {
        error_format(error, "cannot make a Unix socket: %s", strerror(errno));
    } else if (!process_shares_namespace(target->tid, "net") &&
               !move_to_namespace(target->tid, fd, type)) {
        error_format(error, "its network namespace cannot be joined; run rt-record as root, with "
                            "CAP_SYS_ADMIN");
        close(fd);
        fd = -1;
    }
    return fd;
}

/* The lines of its uid_map are "INSIDE OUTSIDE COUNT". */
static uid_t user_as_seen_by(pid_t tid)
{
    char line[64];
    if (process_shares_namespace(tid, "user"))
        return geteuid();
    snprintf(line, sizeof line, "/proc/%d/uid_map", tid);
    FILE *map = fopen(line, "re");
    uid_t seen = UNMAPPED_USER;
    while (map && fgets(line, sizeof line, map)) {
        char *at;
        uint64_t inside = strtoull(line, &at, 10);
        uint64_t outside = strtoull(at, &at, 10);
        if (geteuid() - outside < strtoull(at, NULL, 10))
            seen = (uid_t)(inside + geteuid() - outside);
    }
    if (map)
        fclose(map);
    return seen;
}

int sockets_listen(const struct target *target, char name[CHANNEL_NAME_SIZE], struct error *error)
{
    int fd = sockets_make(target, SOCK_NONBLOCK, error);
    if (fd < 0 || channel_listen_on(fd, user_as_seen_by(target->tid), name))
        return fd;
    error_format(error, "cannot make a Unix socket: %s", strerror(errno));
    close(fd);
    return -1;
}
