#include "tools/record/archive.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"

/* Each 0 stands for a digit. */
static const char stamp_shape[] = ".00000000T000000.000Z";

static const char *extension_of(const struct archive *archive)
{
    return archive->output + archive->stem_length;
}

static bool is_archived_name(const struct archive *archive, const char *name)
{
    const char *stem = path_basename(archive->output);
    size_t stem_length = (size_t)(extension_of(archive) - stem);
    if (strncmp(name, stem, stem_length) != 0)
        return false;
    name += stem_length;
    for (const char *shape = stamp_shape; *shape; shape++, name++)
        if (*shape == '0' ? !isdigit((unsigned char)*name) : *name != *shape)
            return false;
    return strcmp(name, extension_of(archive)) == 0;
}

/* Takes `path`. */
static bool remember(struct archive *archive, char *path)
{
    if (ARRAY_PUSH(&archive->paths, path))
        return true;
    free(path);
    return false;
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool find_earlier_files(struct archive *archive)
{
    int folder_length = (int)(path_basename(archive->output) - archive->output);
    char *path;
    if (asprintf(&path, "%.*s.", folder_length, archive->output) < 0)
        return false;
    DIR *folder = opendir(path);
    free(path);
    bool ok = true;
    for (struct dirent *entry; ok && folder && (entry = readdir(folder));)
        if (is_archived_name(archive, entry->d_name))
            ok = asprintf(&path, "%.*s%s", folder_length, archive->output, entry->d_name) >= 0 &&
                 remember(archive, path);
    if (folder)
        closedir(folder);
    ARRAY_SORT(&archive->paths, compare_paths);
    return ok;
}

bool archive_open(struct archive *archive, const char *output, uint64_t limit, struct error *error)
{
    const char *name = path_basename(output);
    const char *dot = strrchr(name, '.');
    *archive = (struct archive){
        .output = output,
        .stem_length = (int)(dot && dot != name ? (size_t)(dot - output) : strlen(output)),
        .limit = limit};
    return limit == UINT64_MAX || find_earlier_files(archive) || FAIL_NO_MEMORY(error);
}

static void keep_newest(struct archive *archive, uint64_t count)
{
    size_t surplus = excess(archive->paths.count, count);
    if (!surplus)
        return;
    for (size_t i = 0; i < surplus; i++) {
        unlink(archive->paths.items[i]);
        free(archive->paths.items[i]);
    }
    archive->paths.count -= surplus;
    memmove(archive->paths.items, archive->paths.items + surplus,
            archive->paths.count * sizeof(char *));
}

/* Stamps rise even when the clock is set back. NULL when memory ran out. */
static char *next_path(struct archive *archive, uint64_t start_unix_ns)
{
    archive->last_stamp_ms = max_u64(start_unix_ns / NS_PER_MS, archive->last_stamp_ms + 1);
    time_t seconds = (time_t)(archive->last_stamp_ms / 1000);
    struct tm calendar;
    char stamp[sizeof stamp_shape] = "";
    if (gmtime_r(&seconds, &calendar))
        strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S", &calendar);
    char *path;
    int length = asprintf(&path, "%.*s.%s.%03uZ%s", archive->stem_length, archive->output, stamp,
                          (unsigned)(archive->last_stamp_ms % 1000), extension_of(archive));
    return length < 0 ? NULL : path;
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

bool archive_add(struct archive *archive, uint64_t start_unix_ns, struct error *error)
{
    char *path = next_path(archive, start_unix_ns);
    if (!path)
        return FAIL_NO_MEMORY(error);
    /* A recorder that is killed while it rotates leaves the file under both names. */
    bool has_name = is_same_file(archive->output, path);
    keep_newest(archive, excess(archive->limit, !has_name));
    if (has_name || !archive->limit) {
        free(path);
        return true;
    }
    bool is_added =
        link(archive->output, path) == 0 || (errno != EEXIST && rename(archive->output, path) == 0);
    if (is_added && archive->limit != UINT64_MAX)
        return remember(archive, path) || FAIL_NO_MEMORY(error);
    /* An output that someone moved away or removed needs no other name. */
    bool ok =
        is_added || errno == ENOENT || FAIL(error, "cannot make %s: %s", path, strerror(errno));
    free(path);
    return ok;
}
