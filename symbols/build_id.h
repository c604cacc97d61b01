/* Build ids, in hex. */
#ifndef SYMBOLS_BUILD_ID_H
#define SYMBOLS_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BUILD_ID_TEXT_SIZE = 65
};

/* Empty when the file has none. */
void build_id_of_file(int fd, char text[BUILD_ID_TEXT_SIZE]);
void build_id_format(const uint8_t *bytes, size_t size, char text[BUILD_ID_TEXT_SIZE]);
bool build_id_is_valid(const char *build_id);

#endif
