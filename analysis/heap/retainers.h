/* Who retains most of a heap snapshot. */
#ifndef ANALYSIS_HEAP_RETAINERS_H
#define ANALYSIS_HEAP_RETAINERS_H

#include "analysis/heap/contents.h"

struct retainer {
    uint32_t node;
    uint64_t bytes;
    /* Whether more than one root leads to it, for an object. Otherwise the path's root has
     * it all. */
    bool is_shared;
    struct contents contents; /* what it retains */
};

typedef ARRAY(struct retainer) retainer_list;

/* Each list is largest first. */
struct retainers {
    /* Roots, and objects that roots share. No byte counts twice. */
    retainer_list holders;
    /* Inside the holders, the objects from which much memory spreads. They nest. */
    retainer_list dominators;
    uint64_t other_root_bytes, other_shared_bytes; /* of holders that are not listed */
    struct contents unreached;                     /* marked, though no root leads there */
};

/* The `top` largest of each list; with 0, a few that are worth a look. False when memory ran
 * out. */
bool retainers_find(struct heap *heap, struct frame_style style, size_t top,
                    struct retainers *retainers);
void retainers_free(struct retainers *retainers);

#endif
