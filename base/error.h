/* The one error type. Fallible functions return false and leave a sentence for the user in it,
 * with the cause and, where there is one, the remedy. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

struct error {
    char message[1024];
};

void error_format(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Always false, so that a caller can write `return FAIL(error, ...)`. */
#define FAIL(error, ...) (error_format(error, __VA_ARGS__), false)
#define FAIL_NO_MEMORY(error) FAIL(error, "out of memory; free some or raise `ulimit -v`")

#endif
