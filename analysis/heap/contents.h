/* What some objects of a snapshot are, and who allocated them. */
#ifndef ANALYSIS_HEAP_CONTENTS_H
#define ANALYSIS_HEAP_CONTENTS_H

#include "analysis/heap/heap.h"

struct type_share {
    uint32_t type;
    uint32_t example; /* an object from the later half of them */
    uint64_t objects, bytes;
};

/* A zeroed one is empty. */
struct contents {
    uint64_t objects, bytes;
    ARRAY(struct type_share) types;
    ARRAY(struct site_bytes) sites;
    double sampled_bytes;
    /* Until it is sorted: where a type or a site is in its array, plus 1. */
    struct map type_places, site_places;
    size_t latest_type;
};

/* Both false when memory ran out. */
bool contents_add(struct contents *contents, struct type_share share);
bool contents_add_sample(struct contents *contents, struct site site, double bytes);
/* Puts the largest first. Nothing may be added afterwards. */
void contents_sort(struct contents *contents);
void contents_free(struct contents *contents);

#endif
