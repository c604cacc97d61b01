/* Functions and lines of an ELF image that no loader knows, such as a compiled Guile file. Its
 * DWARF has no index of addresses, so the first lookup lists every function. Later ones change
 * nothing, and threads may make them at once. */
#ifndef SYMBOLS_CODE_IMAGE_H
#define SYMBOLS_CODE_IMAGE_H

#include <stdbool.h>
#include <stddef.h>

#include "symbols/source_line.h"

#define ANONYMOUS_PREFIX "lambda@"

struct code_image;

/* Zeroed, until its parts are put in. NULL when memory ran out. */
struct code_image *code_image_new(size_t size);
void code_image_free(struct code_image *image);
/* False when the part does not fit. */
bool code_image_put(struct code_image *image, size_t offset, const void *bytes, size_t size);
/* Returns the image's size, or 0 when memory ran out. */
size_t code_image_finish(struct code_image *image, const char *library_files);

/* Names the function at `offset`, if that is anonymous. False when memory ran out. */
bool code_image_name(struct code_image *image, uint64_t offset, const char *name);

/* Room for the name of an anonymous function. */
struct anonymous_name {
    char text[300];
};

/* False when no function is at that offset. The text is the image's, or lies in `anonymous`. The
 * function's address is an offset too. */
bool code_image_find(struct code_image *image, uint64_t offset, struct source_line *line,
                     struct anonymous_name *anonymous);

#endif
