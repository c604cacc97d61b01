/* What each root holds in one snapshot and did not in an earlier one, maybe of another run. */
#ifndef ANALYSIS_HEAP_HOLDER_CHANGES_H
#define ANALYSIS_HEAP_HOLDER_CHANGES_H

#include "analysis/heap/holdings.h"

struct holder_change {
    const struct heap *heap;      /* the later one, unless the root is gone from it */
    const struct heap_root *root; /* NULL for what no root reaches */
    int64_t bytes, objects;
    uint64_t bytes_now;
    /* The type that grew most, an object of it, and the site that grew most. NULL, NO_NODE and a
     * NULL leaf when none grew. */
    const struct object_type *type;
    uint32_t example;
    struct site site;
    double type_bytes, site_bytes; /* by which those grew */
};

typedef ARRAY(struct holder_change) holder_changes;

/* For objects whose type matches. Most growth first, and no row without a change. False when memory
 * ran out. Free the list with ARRAY_FREE whatever the result. */
bool holder_changes_find(const struct heap *now, const struct heap *before,
                         struct frame_style style, const struct pattern *type,
                         holder_changes *changes);

#endif
