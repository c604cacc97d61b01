/* Reads a file that one call gives whole, as those in /proc do. Signal-safe. */
#ifndef BASE_SMALL_FILE_H
#define BASE_SMALL_FILE_H

#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>

/* False when it cannot be read, or is empty. If it cannot be opened, `text` is left as it was. */
static inline bool read_small_file(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

#endif
