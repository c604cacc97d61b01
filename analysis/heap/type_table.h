/* How much memory each type has. */
#ifndef ANALYSIS_HEAP_TYPE_TABLE_H
#define ANALYSIS_HEAP_TYPE_TABLE_H

#include "analysis/heap/heap.h"
#include "base/pattern.h"

struct type_figures {
    double live_objects, live_bytes, allocated_bytes;
    double retained_bytes; /* 0 without a snapshot */
};

struct type_row {
    const struct object_type *type;
    struct type_figures now, before;
    /* The site that allocated most of what is live or, if nothing is and outside a comparison, of
     * all. Its leaf is NULL when no sample tells. */
    struct site site;
};

typedef ARRAY(struct type_row) type_table;

/* A profile that was loaded with PART_HEAP, and one of its snapshots. Without one, live figures are
 * estimated from the samples. */
struct type_moment {
    const struct profile *profile;
    struct heap *heap;
};

/* The types that match, with most live bytes first; or, given `before`, with most growth first.
 * False when memory ran out. Free the table with ARRAY_FREE whatever the result. */
bool type_table_build(struct type_moment now, const struct type_moment *before,
                      const struct pattern *pattern, type_table *table);
/* Fills `profile->type_matches`. False when memory ran out. */
bool profile_match_types(struct profile *profile, const struct pattern *pattern);

#endif
