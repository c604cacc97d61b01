/* The paths by which roots keep objects alive. */
#ifndef ANALYSIS_HEAP_PATHS_H
#define ANALYSIS_HEAP_PATHS_H

#include "analysis/heap/heap.h"
#include "analysis/model/sites.h"
#include "base/pattern.h"

enum {
    MAX_HOPS = 12
};

/* One object on a path, or a run of them. */
struct hop {
    uint32_t objects;
    uint64_t bytes;
    uint64_t object_bytes;      /* 0 when they differ */
    uint32_t interior_pointers; /* among those that lead to its objects */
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
/* For the selected samples with a matching function anywhere in their stack. Largest first. */
bool path_groups_find(const struct profile *profile, struct frame_style style,
                      const struct pattern *pattern, path_groups *groups);

#endif
