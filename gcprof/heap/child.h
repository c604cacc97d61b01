/* The snapshot's process: a copy of the host, made with the world stopped and the marks fresh.
 *
 * Other threads were stopped holding any lock, so nothing here calls malloc, stdio or the loader.
 * In return it may change the collector's state at will. When memory runs out it just ends. */
#ifndef GCPROF_HEAP_CHILD_H
#define GCPROF_HEAP_CHILD_H

#include "gcprof/heap/roots.h"
#include "protocol/heap_transfer.h"

enum {
    BLOCK_SLOTS = 256,
    NO_EDGE = -1,
};

/* Marked objects of one size and kind that start in one page. */
struct block {
    uintptr_t start;
    size_t object_bytes;
    uint32_t first_object; /* objects are numbered by address */
    int kind;              /* the collector's */
    uint64_t marks[BLOCK_SLOTS / 64];
};

struct heap_index {
    struct block *blocks; /* by address */
    size_t block_count, capacity;
    uint32_t *recent_blocks; /* a guess for each page, which many pages share */
    uint64_t objects, marked_bytes;
    uintptr_t start, end;
};

struct object {
    const struct block *block;
    uintptr_t address;
    uint32_t number;
    uint32_t slot; /* in the block */
};

#endif
