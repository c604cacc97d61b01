/* The answers of `rt-report why`: who retains most, and by which paths. */
#ifndef ANALYSIS_HEAP_RETENTION_H
#define ANALYSIS_HEAP_RETENTION_H

#include "analysis/heap/heap.h"
#include "analysis/model/frames.h"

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

struct site_bytes {
    struct site site;
    double bytes; /* estimated from the samples */
    uint64_t samples;
};

struct retainer {
    uint32_t node;
    uint64_t bytes, objects;
    /* Whether more than one root leads to it, for an object. Otherwise the path's root has
     * it all. */
    bool is_shared;
    ARRAY(struct site_bytes) sites; /* of what it retains, largest first */
    double sampled_bytes;
};

typedef ARRAY(struct retainer) retainer_list;

/* Each list is largest first. */
struct retainers {
    /* Roots, and objects that roots share. No byte counts twice. */
    retainer_list holders;
    /* Inside the holders, the objects from which much memory spreads. They nest. */
    retainer_list dominators;
    uint64_t other_root_bytes, other_shared_bytes; /* of holders that are not listed */
};

/* Sampled objects from one site whose shortest paths start at one root. */
struct path_group {
    struct site_bytes allocated;
    uint32_t object; /* the one whose path has the median length */
};

typedef ARRAY(struct path_group) path_groups;

/* Functions that return bool do so to say whether memory sufficed. */

/* retainers.c */
/* The `top` largest of each list; with 0, a few that are worth a look. */
bool retainers_find(const struct profile *profile, struct frame_style style, size_t top,
                    struct retainers *retainers);
void retainers_free(struct retainers *retainers);

/* paths.c */
/* The node must be a root, or reached from one. */
bool retention_path_to(const struct heap *heap, uint32_t node, struct retention_path *path);
/* For the selected samples with a matching function anywhere in their stack. Largest first. */
bool path_groups_find(const struct profile *profile, struct frame_style style,
                      const struct pattern *pattern, path_groups *groups);

#endif
