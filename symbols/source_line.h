/* What naming gives. */
#ifndef SYMBOLS_SOURCE_LINE_H
#define SYMBOLS_SOURCE_LINE_H

#include <stdint.h>

#define STUB_SUFFIX "@plt"

enum {
    MAX_INLINE_DEPTH = 64
};

/* One function at one address. Text may be NULL when it is unknown. */
struct source_line {
    const char *function;
    const char *parameters; /* of a C++ function, such as "(int) const" */
    const char *unit;       /* what else sets it apart, such as the source of a static function */
    const char *function_file;
    uint32_t function_line;
    uint32_t roles;            /* enum function_role */
    uint64_t function_address; /* 0 when inlined */
    const char *file;
    uint32_t line;
};

#endif
