/* One heap snapshot in memory. Its nodes are the objects by address, then the roots, and last one
 * entry that leads to every root. */
#ifndef ANALYSIS_HEAP_HEAP_H
#define ANALYSIS_HEAP_HEAP_H

#include "analysis/heap/graph.h"
#include "analysis/model/profile.h"

/* Consecutive objects of one size, that start within 64 KiB. */
struct heap_span {
    uint64_t address, object_bytes;
    uint32_t first_object;
};

struct heap_root {
    enum root_kind kind;
    const char *name, *module; /* may be empty */
    uint64_t address;          /* for a stack, the thread's id */
};

struct heap_sample {
    uint32_t object, stack;
    double bytes;     /* that it stands for */
    bool is_selected; /* by --focus and --ignore, which choose paths but change no size */
};

struct heap {
    uint32_t process;
    uint64_t time_ns, collection;
    enum snapshot_cause cause;
    unsigned gaps; /* enum snapshot_gap */
    uint64_t marked_bytes;
    ARRAY(struct heap_span) spans;
    ARRAY(uint16_t) offsets; /* of each object, from its span's address */
    ARRAY(struct heap_root) roots;
    ARRAY(struct heap_sample) samples; /* by object */
    /* The second takes the place of the first when it is first wanted. */
    struct graph graph;
    struct numbering dominators;
    /* heap_trace fills these. By node: the edge to it on a shortest path from the entry, reversed;
     * NO_NODE when there is none. */
    uint32_t *parents;
    uint64_t reached_bytes;
};

static inline uint32_t heap_object_count(const struct heap *heap)
{
    return (uint32_t)heap->offsets.count;
}

static inline uint32_t heap_entry(const struct heap *heap)
{
    return (uint32_t)(heap->offsets.count + heap->roots.count);
}

/* NULL when the node is not a root. */
static inline const struct heap_root *heap_root_at(const struct heap *heap, uint32_t node)
{
    return node >= heap_object_count(heap) && node < heap_entry(heap)
               ? &heap->roots.items[node - heap_object_count(heap)]
               : NULL;
}

/* Where the objects of a span end. */
static inline uint32_t heap_span_end(const struct heap *heap, const struct heap_span *span)
{
    return span + 1 < heap->spans.items + heap->spans.count ? span[1].first_object
                                                            : heap_object_count(heap);
}

uint64_t heap_object_bytes(const struct heap *heap, uint32_t object);
uint64_t heap_object_address(const struct heap *heap, uint32_t object);
/* The object that starts at `address`, or NO_NODE. */
uint32_t heap_find_object(const struct heap *heap, uint64_t address);
/* NULL when the object was not sampled. */
const struct heap_sample *heap_find_sample(const struct heap *heap, uint32_t object);
void heap_free(struct heap *heap);

#endif
