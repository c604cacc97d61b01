#include "recorder/image/sources.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/common.h"
#include "recorder/file/warnings.h"
#include "recorder/image/lisp_source.h"
#include "symbols/file_access.h"

/* The offset at which each line starts; none when the file could not be read. */
typedef ARRAY(uint32_t) line_starts;

static int open_with_size(const char *path, uint64_t size)
{
    struct stat status;
    int fd = open_regular_file(path);
    if (fd < 0 || (fstat(fd, &status) == 0 && (uint64_t)status.st_size == size))
        return fd;
    close(fd);
    return -1;
}

static bool read_starts(int fd, uint64_t size, line_starts *starts)
{
    char text[16384];
    bool ok = size <= UINT32_MAX && ARRAY_PUSH(starts, 0);
    for (uint64_t done = 0; ok && done < size;) {
        ssize_t count = read(fd, text, sizeof text);
        ok = count > 0;
        for (ssize_t i = 0; ok && i < count; i++, done++)
            ok = text[i] != '\n' || ARRAY_PUSH(starts, (uint32_t)done + 1);
    }
    return ok;
}

static int open_source(const struct image *image, const char *path, uint64_t size)
{
    char own_view[PATH_MAX + 32];
    snprintf(own_view, sizeof own_view, "/proc/%d/root/%s", image->pid, path);
    int fd = open_with_size(own_view, size);
    return fd < 0 ? open_with_size(path, size) : fd;
}

static void read_source(struct image *image, const char *path, uint64_t size, line_starts *starts)
{
    int fd = open_source(image, path, size);
    if (fd < 0 || !read_starts(fd, size, starts)) {
        ARRAY_FREE(starts);
        if (!image->has_missed_source)
            recorder_warn(image->recorder,
                          "Frames have no lines where their source is not on disk as it was "
                          "parsed, first in %s.",
                          path);
        image->has_missed_source = true;
    }
    if (fd >= 0)
        close(fd);
}

static uint32_t line_at(const line_starts *starts, uint32_t offset)
{
    size_t line;
    PARTITION_POINT(line, starts->count, starts->items[line] <= offset);
    return (uint32_t)line;
}

static const line_starts *starts_of(struct image *image, const char *path, uint64_t size)
{
    static const line_starts none;
    struct catalog *catalog = &image->recorder->catalog;
    uint64_t key = map_pair(catalog_text(catalog, path), (uint32_t)size);
    line_starts *starts = (line_starts *)map_get(&image->sources, key);
    if (starts)
        return starts;
    starts = calloc(1, sizeof *starts);
    if (!catalog_check(catalog, starts && map_put(&image->sources, key, (uintptr_t)starts))) {
        free(starts);
        return &none;
    }
    read_source(image, path, size, starts);
    return starts;
}

void sources_find_lines(struct image *image, uint64_t file_bytes, struct source_line *place)
{
    const line_starts *starts = starts_of(image, place->file, file_bytes);
    if (place->roles & ROLE_LISP)
        place->function_line = place->line =
            lisp_find_form(open_source(image, place->file, file_bytes), place->function_line);
    place->function_line = line_at(starts, place->function_line);
    place->line = line_at(starts, place->line);
}

void sources_free(struct image *image)
{
    MAP_EACH(entry, &image->sources) {
        ARRAY_FREE((line_starts *)entry->value);
        free((line_starts *)entry->value);
    }
    map_free(&image->sources);
}
