/* Functions and lines of an ELF image that no loader knows, such as a compiled Guile file. Its
 * DWARF has no index of addresses, so the first lookup lists every function. */
#ifndef RECORDER_CODE_CODE_IMAGE_H
#define RECORDER_CODE_CODE_IMAGE_H

#include "recorder/file/catalog.h"

struct code_image;

/* Zeroed, until its parts are put in. NULL when memory ran out. */
struct code_image *code_image_new(size_t size);
void code_image_free(struct code_image *image);
/* False when the part does not fit. */
bool code_image_put(struct code_image *image, size_t offset, const void *bytes, size_t size);
/* Returns the image's size, or 0 when memory ran out. */
size_t code_image_finish(struct code_image *image, const char *library_files);
/* 0 when no function is at that offset. */
uint32_t code_image_place(struct code_image *image, struct catalog *catalog, uint64_t offset);

#endif
