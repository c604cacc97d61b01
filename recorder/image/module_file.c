#include "recorder/image/module_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/text.h"
#include "protocol/module_marks.h"
#include "recorder/image/module_memory.h"
#include "symbols/build_id.h"
#include "symbols/file_access.h"

enum {
    LARGEST_COPY_BYTES = 16 << 20
};

/* The kernel maps the same vDSO into every process, so our own copy will do. */
static int open_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (fd >= 0)
        (void)!write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    return fd;
}

static bool has_build_id(int fd, const struct module_message *module)
{
    char wanted[BUILD_ID_TEXT_SIZE], found[BUILD_ID_TEXT_SIZE];
    build_id_format(module->build_id, min_u64(module->build_id_size, sizeof module->build_id),
                    wanted);
    build_id_of_file(fd, found);
    return strcmp(found, wanted) == 0;
}

static bool is_same_build(int fd, const struct stat *status, const struct module_message *module)
{
    if (module->build_id_size)
        return has_build_id(fd, module);
    return stamp_of_file(status) == module->file_stamp && has_headers_of(fd, 0, module);
}

/* -1 when it could not be made. */
static int private_copy(int fd, off_t size)
{
    int copy = memfd_create("module", MFD_CLOEXEC);
    if (copy < 0 || sendfile(copy, fd, &(off_t){0}, (size_t)size) == size)
        return copy;
    close(copy);
    return -1;
}

/* Takes `fd`. The file is looked at again after it has been copied, in case it was being written.
 */
static int keep_if_same_build(int fd, const struct module_message *module, bool wants_copy)
{
    struct stat before, after;
    if (fd < 0)
        return -1;
    bool ok = fstat(fd, &before) == 0 && is_same_build(fd, &before, module);
    int copy = ok && wants_copy && before.st_size <= LARGEST_COPY_BYTES
                   ? private_copy(fd, before.st_size)
                   : -1;
    ok = ok && fstat(fd, &after) == 0 && stamp_of_file(&after) == stamp_of_file(&before);
    if (ok && copy < 0)
        return fd;
    close(fd);
    if (!ok && copy >= 0)
        close(copy);
    return ok ? copy : -1;
}

/* The kernel's link to the mapped file. Anyone may read where the file has moved to, but only a
 * privileged user can open a deleted one. */
static int open_mapped(pid_t pid, const struct module_message *module, bool wants_copy)
{
    char link[96], target[PATH_MAX] = "", *line = NULL;
    snprintf(link, sizeof link, "/proc/%d/maps", pid);
    FILE *maps = fopen(link, "re");
    if (!maps)
        return -1;
    uint64_t start = 0, end = 0;
    for (size_t capacity = 0; end <= module->start && getline(&line, &capacity, maps) > 0;) {
        char *dash;
        start = strtoull(line, &dash, 16);
        end = strtoull(dash + 1, NULL, 16);
    }
    free(line);
    fclose(maps);
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
    int fd = keep_if_same_build(open_trusted_file(link), module, wants_copy);
    if (fd < 0 && readlink(link, target, sizeof target - 1) > 0)
        fd = keep_if_same_build(open_regular_file(target), module, wants_copy);
    return fd;
}

/* A deleted program, a path that means the process itself, or a process with a root of its own. */
static int open_as_process(pid_t pid, const struct module_message *module, const char *path,
                           bool wants_copy)
{
    static const char self[] = "/proc/self/";
    char other[PATH_MAX + 64];
    if (module->is_program)
        snprintf(other, sizeof other, "/proc/%d/exe", pid);
    else if (starts_with(path, self))
        snprintf(other, sizeof other, "/proc/%d/%s", pid, path + strlen(self));
    else
        snprintf(other, sizeof other, "/proc/%d/root/%s", pid, path);
    int fd = module->is_program ? open_trusted_file(other) : open_regular_file(other);
    return keep_if_same_build(fd, module, wants_copy);
}

static int keep_if_same_id(int fd, const struct module_message *module)
{
    if (fd < 0 || has_build_id(fd, module))
        return fd;
    close(fd);
    return -1;
}

static int open_file(pid_t pid, const struct module_message *module, const char *path,
                     bool wants_copy)
{
    int fd = keep_if_same_build(open_regular_file(path), module, wants_copy);
    if (fd < 0)
        fd = open_as_process(pid, module, path, wants_copy);
    return fd < 0 ? open_mapped(pid, module, wants_copy) : fd;
}

struct module_file module_file_open(pid_t pid, const struct module_message *module,
                                    const char *path, bool may_be_overwritten)
{
    int fd = starts_with(path, "linux-vdso.") ? keep_if_same_id(open_vdso(), module)
                                              : open_file(pid, module, path, may_be_overwritten);
    /* Only a build id can tell that memory does not hold a later build by now. */
    if (fd >= 0 || !module->build_id_size)
        return (struct module_file){fd, false};
    fd = keep_if_same_id(module_from_memory(pid, module), module);
    return (struct module_file){fd, fd >= 0};
}
