/* Numbers the sites (analysis/model/frames.h) that allocate, so that loaders can sum by site as
 * they go. A site keeps its number across the files of a profile. */
#ifndef ANALYSIS_MODEL_SITES_H
#define ANALYSIS_MODEL_SITES_H

#include "analysis/model/frames.h"

struct site_bytes {
    struct site site;
    double bytes; /* estimated from the samples */
    uint64_t samples;
};

/* A zeroed one is empty. */
struct site_index {
    struct map by_stack, by_functions;
    ARRAY(uint32_t) stacks; /* by number - 1: the first that was seen at the site */
};

/* The site of a stack that ends in an allocation. */
struct site allocation_site(const struct profile *profile, uint32_t stack);

/* Numbers count from 1. The first returns 0 when memory ran out, the second for an unknown site. */
uint32_t site_index_add(struct site_index *index, const struct profile *profile, uint32_t stack);
uint32_t site_index_find(const struct site_index *index, const struct profile *profile,
                         uint32_t stack);
void site_index_free(struct site_index *index);

#endif
