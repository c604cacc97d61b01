/* The records of a heap snapshot, which docs/file-format.md describes. They come together,
 * between RECORD_SNAPSHOT and RECORD_SNAPSHOT_END. Like schema.h this is a promise. */
#ifndef FORMATS_HEAP_RECORDS_H
#define FORMATS_HEAP_RECORDS_H

#include "formats/schema.h"

enum heap_record_type {
    RECORD_SNAPSHOT = RECORDS_OF_HEAP,
    RECORD_HEAP_OBJECTS,
    RECORD_HEAP_ROOT,
    RECORD_HEAP_SAMPLE,
    RECORD_SNAPSHOT_END,
    RECORD_HEAP_TYPES,
    RECORD_HEAP_TYPE_NAME,
};

enum snapshot_cause {
    SNAPSHOT_OF_GROWTH,
    SNAPSHOT_ON_REQUEST,
    SNAPSHOT_AT_EXIT,
    SNAPSHOT_CAUSES,
};

/* What a snapshot could not see. */
enum snapshot_gap {
    GAP_ROOTS_GUESSED = 1, /* only in files of the first release */
    GAP_ROOTS_LOST = 2,
    GAP_MARK_PROCEDURES = 4,
    GAP_INCREMENTAL = 8,
    GAP_ROOTS_UNSEEN = 16,
    GAP_TYPES_LOST = 256,
};

enum root_kind {
    ROOT_GLOBAL,
    ROOT_VARIABLE, /* of the host's language; whatever a plugin named, but for stacks */
    ROOT_RANGE,
    ROOT_UNCOLLECTABLE,
    ROOT_MARKED, /* by the host, with GC_set_mark_bit */
    ROOT_STACK,
    ROOT_COLLECTOR,
    ROOT_KINDS,
};

enum {
    MAX_HEAP_NODES = INT32_MAX - 1,
    MAX_HEAP_TYPES = UINT16_MAX,
    VARINT_MAX_BYTES = 10,
};

/* An edge is the number of its target, counted from 0, above one flag. */
static inline uint32_t edge_to(uint32_t target, bool is_interior)
{
    return target << 1 | is_interior;
}

static inline uint32_t edge_target(uint32_t edge)
{
    return edge >> 1;
}

static inline bool edge_is_interior(uint32_t edge)
{
    return edge & 1;
}

/* In the stream of objects an edge is relative to its source, zigzag-coded, and never 0. */
static inline uint64_t edge_encode(uint32_t source, uint32_t edge)
{
    int64_t distance = (int64_t)edge - edge_to(source, 0);
    return (distance < 0 ? (uint64_t)-distance * 2 - 1 : (uint64_t)distance * 2) + 1;
}

/* Out of the range of edges when the code is bad. */
static inline uint64_t edge_decode(uint32_t source, uint64_t code)
{
    return code % 2 ? edge_to(source, 0) + code / 2 : edge_to(source, 0) - code / 2;
}

#endif
