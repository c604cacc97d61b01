/* Lisp notes where it began to read a form, which is before the blanks and comments above it. */
#ifndef RECORDER_IMAGE_LISP_SOURCE_H
#define RECORDER_IMAGE_LISP_SOURCE_H

#include <stdint.h>

/* The offset of the first form from `offset` on. Takes `fd`, which may be -1. */
uint32_t lisp_find_form(int fd, uint32_t offset);

#endif
