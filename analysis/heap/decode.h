/* Decodes a snapshot's objects and their edges. */
#ifndef ANALYSIS_HEAP_DECODE_H
#define ANALYSIS_HEAP_DECODE_H

#include "analysis/heap/heap.h"

/* Where the stream of objects stands between two records. Starts zeroed. */
struct object_decoder {
    enum {
        EXPECT_GAP,
        EXPECT_SIZE,
        EXPECT_EDGE
    } state;
    uint64_t address;      /* of the current object; between objects, of the end of the last */
    struct heap_span span; /* the latest */
    uint64_t declared_objects;
    uint64_t bytes;
    uint64_t last_type; /* the highest number that an object has */
    bool is_malformed;
};

/* Adds objects and their edges. False when memory ran out. */
bool heap_decode_objects(struct heap *heap, struct object_decoder *decoder, const uint8_t *bytes,
                         size_t size);
/* The same for the types of the objects, which come after them. */
bool heap_decode_types(struct heap *heap, struct object_decoder *decoder, const uint8_t *bytes,
                       size_t size);

#endif
