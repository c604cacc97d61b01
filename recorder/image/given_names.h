/* The names that a plugin has given to a module's functions. They go by the C name, so they reach
 * the function's inlined and split copies too; code without a symbol goes by its address. */
#ifndef RECORDER_IMAGE_GIVEN_NAMES_H
#define RECORDER_IMAGE_GIVEN_NAMES_H

#include "base/array.h"
#include "base/map.h"
#include "recorder/file/catalog.h"
#include "symbols/symbols.h"

struct given_range {
    uint64_t start, size;
    uint32_t place;
};

struct given_names {
    struct map by_symbol; /* to a place */
    ARRAY(struct given_range) unnamed;
};

/* Addresses are the file's own. False when memory ran out. */
bool given_names_add(struct given_names *given, struct symbols *symbols, struct given_range range);
/* Renames the functions at `address` that have been given a name. Returns whether the outermost
 * has. */
bool given_names_apply(const struct given_names *given, const struct catalog *catalog,
                       uint64_t address, struct source_line *lines, size_t count);
void given_names_free(struct given_names *given);

#endif
