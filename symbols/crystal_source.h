/* Crystal's DWARF gives a method's bare name and its position. Its class is read from the source,
 * by indentation. */
#ifndef SYMBOLS_CRYSTAL_SOURCE_H
#define SYMBOLS_CRYSTAL_SOURCE_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

struct crystal_method {
    const char *name, *file;
    uint32_t line;
};

struct crystal_definition {
    char owner[200]; /* such as HTTP::Server; empty at the top level */
    bool is_class_method, is_private;
};

/* False when the file is missing, or has been changed after `built` and no longer has the method at
 * that line. */
bool crystal_source_find(struct crystal_method method, time_t built,
                         struct crystal_definition *definition);

#endif
