/* Finds and reads the source files that a profile names. */
#ifndef REPORTS_COMMON_SOURCE_FILE_H
#define REPORTS_COMMON_SOURCE_FILE_H

#include <stdint.h>

#include "base/array.h"

struct source_file {
    ARRAY(char *) lines; /* clean text with tabs expanded; none when the file was not found */
    uint64_t modified_unix_ns;
};

/* Looks in `directory`, unless it is NULL, for ever shorter ends of `path`, and then at `path`
 * itself. False when memory ran out. Free the file whatever the result. */
bool source_file_read(struct source_file *file, const char *path, const char *directory);
void source_file_free(struct source_file *file);

/* NULL when the file has no such line. */
static inline const char *source_file_line(const struct source_file *file, uint64_t number)
{
    return number && number <= file->lines.count ? file->lines.items[number - 1] : NULL;
}

#endif
