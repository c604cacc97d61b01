/* Finds where a msgpack object ends without building it. msgpack-c allocates whatever a length
 * field claims, so every object passes through here first. */
#ifndef FORMATS_FRAMING_H
#define FORMATS_FRAMING_H

#include <stddef.h>

enum {
    MAX_RECORD_BYTES = 4 << 20,
    MAX_RECORD_VALUES = 1 << 20,
    MAX_RECORD_NESTING = 8,
};

enum framing {
    FRAMING_WHOLE,
    FRAMING_PARTIAL,
    FRAMING_INVALID,
    FRAMING_TOO_LARGE,
    FRAMING_TOO_DEEP,
};

/* Sets `*size` when the object is whole. */
enum framing frame_object(const char *bytes, size_t available, size_t *size);

#endif
