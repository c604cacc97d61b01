#include "formats/framing.h"

#include <stdint.h>

/* What follows a first byte from 0xc0 to 0xdf. */
static const struct layout {
    uint8_t length_bytes, fixed_bytes;
    uint8_t values_per_unit; /* 0 when the length counts bytes */
} layouts[32] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             /* nil, unused, false, true */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* bin */
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        /* ext */
    {0, 4, 0}, {0, 8, 0},                                   /* float */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* uint */
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             /* int */
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, /* fixext */
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        /* str */
    {2, 0, 1}, {4, 0, 1},                                   /* array */
    {2, 0, 2}, {4, 0, 2},                                   /* map */
};

/* Steps over one value's own bytes, and tells how many values it contains. */
static enum framing skip_value(const uint8_t *bytes, size_t available, size_t *at,
                               uint64_t *children)
{
    if (*at >= available)
        return FRAMING_PARTIAL;
    uint8_t first = bytes[(*at)++];
    *children = 0;
    if (first < 0x80 || first >= 0xe0)
        return FRAMING_WHOLE;
    if (first < 0xa0) {
        *children = (uint64_t)(first & 0x0f) << (first < 0x90);
    } else if (first < 0xc0) {
        *at += first & 0x1f;
    } else if (first == 0xc1) {
        return FRAMING_INVALID;
    } else {
        struct layout layout = layouts[first - 0xc0];
        uint64_t length = 0;
        if (*at + layout.length_bytes > available)
            return FRAMING_PARTIAL;
        for (int i = 0; i < layout.length_bytes; i++)
            length = length << 8 | bytes[(*at)++];
        *children = length * layout.values_per_unit;
        *at += layout.fixed_bytes + (layout.values_per_unit ? 0 : length);
    }
    return FRAMING_WHOLE;
}

enum framing frame_object(const char *bytes, size_t available, size_t *size)
{
    uint64_t remaining[MAX_RECORD_NESTING + 1] = {1};
    uint64_t values = 0;
    size_t at = 0;
    for (int depth = 0; depth >= 0;) {
        uint64_t children;
        enum framing status = skip_value((const uint8_t *)bytes, available, &at, &children);
        if (status != FRAMING_WHOLE)
            return status;
        values += children;
        if (values > MAX_RECORD_VALUES || at > MAX_RECORD_BYTES)
            return FRAMING_TOO_LARGE;
        remaining[depth]--;
        if (children && depth == MAX_RECORD_NESTING)
            return FRAMING_TOO_DEEP;
        if (children)
            remaining[++depth] = children;
        while (depth >= 0 && remaining[depth] == 0)
            depth--;
    }
    *size = at;
    return at <= available ? FRAMING_WHOLE : FRAMING_PARTIAL;
}
