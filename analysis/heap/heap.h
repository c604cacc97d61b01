/* One heap snapshot in memory. Its nodes are the objects by address, then the roots, and last one
 * entry that leads to every root. */
#ifndef ANALYSIS_HEAP_HEAP_H
#define ANALYSIS_HEAP_HEAP_H

#include "analysis/heap/graph.h"
#include "analysis/heap/type_list.h"
#include "analysis/model/sites.h"

/* Consecutive objects of one size, that start within 64 KiB. */
struct heap_span {
    uint64_t address, object_bytes;
    uint32_t first_object;
    uint32_t size_type; /* for those that have no better one */
};

struct heap_root {
    enum root_kind kind;
    const char *name, *module; /* may be empty */
    uint64_t address;          /* for a stack, the thread's id */
    /* The rest is for what a plugin named. */
    const char *word; /* such as "fiber"; empty for other roots */
    uint64_t count;   /* of its stacks, objects or slots */
    bool is_slot;     /* it has pointers to its targets, which others may share */
    uint32_t stack;
    const struct line *wait; /* the program's own line in that stack, or NULL */
};

/* A type that a plugin named, and the numbers in the profile of it and of its data. */
struct recorded_type {
    const char *name;
    uint32_t type, data;
};

struct heap_sample {
    uint32_t object, stack;
    double bytes;     /* that it stands for */
    bool is_selected; /* by --focus and --ignore, which choose paths but change no size */
};

struct heap {
    const struct profile *profile; /* once that is finished, as are the roots and the types */
    uint32_t process;
    uint64_t time_ns, collection;
    enum snapshot_cause cause;
    unsigned gaps; /* enum snapshot_gap */
    uint64_t marked_bytes;
    ARRAY(struct heap_span) spans;
    ARRAY(uint16_t) offsets; /* of each object, from its span's address */
    ARRAY(struct heap_root) roots;
    ARRAY(struct heap_sample) samples; /* by object */
    ARRAY(uint64_t) root_edges;        /* while it loads: the root's index above the edge */
    ARRAY(struct recorded_type) recorded_types;
    ARRAY(uint16_t) object_types; /* an index in those, plus 1; empty without a plugin */
    const struct type_list *types;
    uint32_t collector_type;
    /* The second takes the place of the first when it is first wanted. */
    struct graph graph;
    struct numbering dominators;
    /* heap_trace fills these. By node: the edge to it on a shortest path from the entry, reversed;
     * NO_NODE when there is none. */
    uint32_t *parents;
    uint8_t *is_collectors; /* a bit for each object that only the collector leads to */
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

#define EACH_HEAP_OBJECT(span, object, heap)                                                       \
    ARRAY_EACH(span, &(heap)->spans)                                                               \
        for (uint32_t object = (span)->first_object, end_ = heap_span_end(heap, span);             \
             (object) < end_; (object)++)

/* A stack that the runtime keeps on purpose, such as a fiber's. */
static inline bool root_is_parked(const struct heap_root *root)
{
    return root->kind == ROOT_STACK && root->count;
}

/* The node before this one on its shortest path; beyond all nodes when there is none. */
static inline uint32_t heap_parent(const struct heap *heap, uint32_t node)
{
    return edge_target(heap->parents[node]);
}

/* Whether a plugin gave any. */
static inline bool heap_has_types(const struct heap *heap)
{
    return heap->recorded_types.count;
}

static inline const struct object_type *heap_type(const struct heap *heap, uint32_t type)
{
    return &heap->types->entries.items[type];
}

/* Never 0. An object without a type of its own is the data of a typed one that leads to it, or else
 * goes by its size. The first takes the object's span, which saves a search. */
uint32_t heap_type_in(const struct heap *heap, const struct heap_span *span, uint32_t object);
uint32_t heap_type_of(const struct heap *heap, uint32_t object);
uint64_t heap_object_bytes(const struct heap *heap, uint32_t object);
uint64_t heap_object_address(const struct heap *heap, uint32_t object);
/* The object that starts at `address`, or NO_NODE. */
uint32_t heap_find_object(const struct heap *heap, uint64_t address);
/* NULL when the object was not sampled. */
const struct heap_sample *heap_find_sample(const struct heap *heap, uint32_t object);
void heap_free(struct heap *heap);

#endif
