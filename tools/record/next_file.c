#include "tools/record/next_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Whatever fails here leaves the file with fewer readers. */
static void copy_permissions(int from, int to)
{
    static const char list_name[] = "system.posix_acl_access";
    char list[XATTR_SIZE_MAX];
    struct stat model;
    if (fstat(from, &model) != 0)
        return;
    bool has_group =
        fchown(to, model.st_uid, model.st_gid) == 0 || fchown(to, (uid_t)-1, model.st_gid) == 0;
    /* The folder may have handed one down. */
    fremovexattr(to, list_name);
    ssize_t size = fgetxattr(from, list_name, list, sizeof list);
    bool is_same = has_group && (size <= 0 || fsetxattr(to, list_name, list, (size_t)size, 0) == 0);
    fchmod(to, model.st_mode & (is_same ? ACCESSPERMS : S_IRWXU));
}

bool next_file_open(struct next_file *next, const struct output_file *output, struct error *error)
{
    snprintf(next->path, sizeof next->path, "%s" NEXT_FILE_SUFFIX, output->path);
    /* A recorder that was killed may have left one. */
    unlink(next->path);
    int fd = open(next->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return FAIL(error, "cannot make %s: %s", next->path, strerror(errno));
    close(fd);
    if (!output_file_open(&next->file, next->path, error)) {
        unlink(next->path);
        return false;
    }
    next->file.is_new = true;
    copy_permissions(output->fd, next->file.fd);
    return true;
}
