#include "reports/common/source_file.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/common.h"
#include "base/text.h"

enum {
    LARGEST_FILE_BYTES = 64 << 20,
    LONGEST_LINE_BYTES = 400,
    TAB_WIDTH = 8
};

/* The path comes from the profile, and may name a pipe, a device or an endless file in /proc. */
static FILE *open_regular(const char *path, struct source_file *file)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > LARGEST_FILE_BYTES)
        return NULL;
    file->modified_unix_ns = timespec_ns(status.st_mtim);
    return fopen(path, "re");
}

static FILE *open_source(const char *path, const char *directory, struct source_file *file)
{
    for (const char *end = path; directory && end; end = strchr(end + 1, '/')) {
        char candidate[2 * PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s", directory, end);
        FILE *stream = open_regular(candidate, file);
        if (stream || errno == ENOMEM)
            return stream;
    }
    return open_regular(path, file);
}

static char *displayed(const char *line, size_t size)
{
    char expanded[LONGEST_LINE_BYTES + TAB_WIDTH];
    size_t length = 0;
    while (size && (line[size - 1] == '\n' || line[size - 1] == '\r'))
        size--;
    for (size_t i = 0; i < size && length < LONGEST_LINE_BYTES; i++) {
        size_t width = line[i] == '\t' ? TAB_WIDTH - length % TAB_WIDTH : 1;
        memset(expanded + length, line[i] == '\t' ? ' ' : line[i], width);
        length += width;
    }
    return text_clean(expanded, length);
}

bool source_file_read(struct source_file *file, const char *path, const char *directory)
{
    *file = (struct source_file){0};
    errno = 0;
    FILE *stream = *path ? open_source(path, directory, file) : NULL;
    if (!stream)
        return errno != ENOMEM;
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (ssize_t size; ok && (size = getline(&line, &capacity, stream)) > 0;) {
        char *text = displayed(line, (size_t)size);
        ok = text && ARRAY_PUSH(&file->lines, text);
        if (!ok)
            free(text);
    }
    ok = ok && (feof(stream) || errno != ENOMEM);
    free(line);
    fclose(stream);
    return ok;
}

void source_file_free(struct source_file *file)
{
    ARRAY_EACH(line, &file->lines)
        free(*line);
    ARRAY_FREE(&file->lines);
}
