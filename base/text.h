/* Names and paths come from the profiled program and may hold any bytes. These keep them text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text, size_t available);

/* A malloc'd copy that is valid UTF-8 and safe on a terminal: control characters and invalid bytes
 * become \xNN. NULL when memory ran out. Cleaning clean text changes nothing. */
char *text_clean(const char *bytes, size_t size);

/* In characters. */
size_t text_width(const char *text);

/* Writes clean text padded to `width` characters, or cut to it with a "~". A qualified name
 * loses the end of its qualifiers first, so that the method stays. */
void text_print_fitted(FILE *out, const char *text, size_t width);

const char *path_basename(const char *path);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

#endif
