/* A snapshot's objects, each under the root that has the shortest path to it. */
#ifndef ANALYSIS_HEAP_HOLDINGS_H
#define ANALYSIS_HEAP_HOLDINGS_H

#include "analysis/heap/contents.h"
#include "base/pattern.h"

struct holding {
    const struct heap_root *root; /* NULL for what no root reaches */
    struct contents contents;
    /* Only sites: those of the objects of other types that lie just behind these. Small objects are
     * rarely sampled, but what they hold often is. */
    struct contents behind;
};

typedef ARRAY(struct holding) holding_list;

/* Of the objects whose type matches, which an unset pattern always does. Largest first. False when
 * memory ran out; free the list whatever the result. */
bool holdings_find(const struct heap *heap, struct frame_style style, const struct pattern *type,
                   holding_list *holdings);
void holdings_free(holding_list *holdings);

#endif
