/* What the libFuzzer targets share. tools/fuzz builds and runs them. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Each target defines this. While it runs, no file can be opened but those of fuzz_file: an input
 * may name any path as a module or a source file. */
void fuzz_one(const uint8_t *bytes, size_t size);

/* Always the same path, of a file in memory that now holds these bytes. */
const char *fuzz_file(const uint8_t *bytes, size_t size);
/* From now on, opening `path` opens that file. Borrows it. */
void fuzz_file_stands_for(const char *path);

#endif
