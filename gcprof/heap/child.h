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
    uint64_t marks[BLOCK_SLOTS / 64];
};

struct heap_index {
    struct block *blocks; /* by address */
    size_t block_count, capacity;
    uint64_t objects, marked_bytes;
    uintptr_t start, end;
};

struct object {
    const struct block *block;
    uintptr_t address;
    uint32_t number;
};

/* index.c */
void heap_index_build(struct heap_index *index);
/* The marked object that `address` points at or into. */
bool heap_index_find(const struct heap_index *index, uintptr_t address, struct object *object);
/* Steps through the objects by address, from a zeroed one. */
bool heap_index_next(const struct heap_index *index, struct object *object);

/* pointers.c: finds pointers by the collector's own rules. */
void pointers_prepare(const struct heap_index *index, const struct roots *roots);
/* The edge that a word makes, or NO_EDGE. In a stack any interior pointer counts. */
int64_t pointers_follow(uintptr_t word, bool is_in_stack);
/* Calls output_edge for each pointer in the object. */
void pointers_scan(const struct object *object);
/* A set of enum snapshot_gap, for what has been scanned. */
unsigned pointers_gaps(void);

/* root_scan.c */
void root_scan(const struct heap_index *index, const struct roots *roots);

/* output.c */
void output_open(int fd);
void output_begin_object(const struct object *object);
void output_edge(uint32_t edge);
void output_end_object(void);
/* A root that gets no pointers is left out. */
void output_begin_root(const struct transfer_root *root);
void output_root_pointer(uintptr_t slot, uint32_t edge);
/* Both end the process. */
_Noreturn void output_close(const struct transfer_header *header);
_Noreturn void output_fail(int failure);
/* Zeroed memory; never NULL. */
void *child_map(size_t size);

#endif
