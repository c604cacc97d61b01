/* Lines are "START SIZE name", with both numbers in hex. A later line replaces an earlier one. */
#include "recorder/code/perf_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder/clocks/tasks.h"
#include "symbols/file_access.h"

enum {
    MAX_LINE_BYTES = 4096
};

/* Anyone can write to /tmp, so the file must be ours or the process's. */
static bool is_trusted(const struct stat *file, pid_t pid)
{
    char path[32];
    struct stat process;
    snprintf(path, sizeof path, "/proc/%d", pid);
    return S_ISREG(file->st_mode) &&
           (file->st_uid == geteuid() ||
            (stat(path, &process) == 0 && process.st_uid == file->st_uid));
}

static FILE *open_unread_part(const struct perf_map *map, pid_t pid)
{
    char root[32], path[64];
    struct stat status;
    /* In a container it has another number and another /tmp, which go when it ends. */
    snprintf(root, sizeof root, "/proc/%d/root", pid);
    bool has_root = access(root, X_OK) == 0;
    snprintf(path, sizeof path, "%s/tmp/perf-%d.map", has_root ? root : "",
             has_root ? task_own_number(pid, pid) : pid);
    int fd = file_access_lower() ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    file_access_restore();
    if (fd < 0)
        return NULL;
    bool has_more = fstat(fd, &status) == 0 && status.st_size > map->bytes_read &&
                    is_trusted(&status, pid) && lseek(fd, map->bytes_read, SEEK_SET) >= 0;
    FILE *file = has_more ? fdopen(fd, "r") : NULL;
    if (!file)
        close(fd);
    return file;
}

static void add_line(struct perf_map *map, struct catalog *catalog, const char *line)
{
    char *rest;
    struct code_range range = {.start = strtoull(line, &rest, 16)};
    range.size = strtoull(rest, &rest, 16);
    struct source_line function = {.function = rest + strspn(rest, " \t"), .roles = ROLE_LANGUAGE};
    if (function.function == rest || !*function.function || !range.size)
        return;
    map->has_changed = true;
    range.place = catalog_place(catalog, 0, 0, &function, 1);
    catalog_check(catalog, range.place && code_table_add(&map->code, range));
}

/* False at the end, and for a last line that is still being written. */
static bool read_line(FILE *file, char line[MAX_LINE_BYTES])
{
    size_t length = 0;
    int next;
    while ((next = getc_unlocked(file)) != EOF && next != '\n')
        if (length < MAX_LINE_BYTES - 1)
            line[length++] = (char)next;
    line[length] = '\0';
    return next == '\n';
}

void perf_map_update(struct perf_map *map, struct image *image)
{
    FILE *file = open_unread_part(map, image->pid);
    if (!file)
        return;
    for (char line[MAX_LINE_BYTES]; read_line(file, line); map->bytes_read = ftello(file))
        add_line(map, &image->recorder->catalog, line);
    fclose(file);
}
