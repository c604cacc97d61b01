/* The paths by which roots keep objects alive. */
#ifndef ANALYSIS_HEAP_PATHS_H
#define ANALYSIS_HEAP_PATHS_H

#include "analysis/heap/contents.h"
#include "base/pattern.h"

enum {
    MAX_HOPS = 12,
    /* A list whose links have up to this many objects is recognised as one. */
    MAX_PERIOD = 4,
};

/* One object on a path, or a run of them. */
struct hop {
    uint32_t objects;
    uint64_t bytes;
    uint64_t object_bytes;      /* 0 when they differ */
    uint32_t interior_pointers; /* among those that lead to its objects */
    uint32_t types[MAX_PERIOD]; /* the distinct ones, and then 0 */
    bool has_more_types;
    bool is_from_stack;
    uint32_t stack; /* that allocated one of them; 0 when none was sampled */
};

struct retention_path {
    const struct heap_root *root;
    struct hop hops[MAX_HOPS];
    size_t hop_count;
};

/* Sampled objects from one site whose shortest paths start at one root. */
struct path_group {
    struct site_bytes allocated;
    uint32_t object; /* the one whose path has the median length */
};

typedef ARRAY(struct path_group) path_groups;

/* Functions that return bool do so to say whether memory sufficed. */

/* The node must be a root, or reached from one. */
bool retention_path_to(const struct heap *heap, uint32_t node, struct retention_path *path);
/* To one of some sorted and reached objects: of their main types, that with the most telling path.
 */
bool typical_path(const struct heap *heap, const struct contents *contents,
                  struct retention_path *path);
/* For the selected samples of a matching type, with a matching function anywhere in their stack.
 * Largest first. */
bool path_groups_find(const struct heap *heap, struct frame_style style,
                      const struct pattern *function, const struct pattern *type,
                      path_groups *groups);

#endif
