/* libdw maps the files that it reads, and anyone may overwrite them meanwhile. What is read then
 * belongs to another build, and reading past the new end raises SIGBUS. */
#ifndef SYMBOLS_MAPPED_FILE_H
#define SYMBOLS_MAPPED_FILE_H

#include <sys/stat.h>

#include "symbols/build_id.h"

struct mapped_file {
    int fd; /* -1 for none, which never changes */
    off_t size;
    struct timespec modified;
    char build_id[BUILD_ID_TEXT_SIZE];
};

/* Notes what the file is now. The caller still owns `fd`. */
void mapped_file_watch(struct mapped_file *file, int fd);
bool mapped_file_has_changed(struct mapped_file *file);

/* Calls `read`, and abandons it with false if it touches a page that has been cut off. */
bool survive_truncation(void (*read)(void *argument), void *argument);

#endif
