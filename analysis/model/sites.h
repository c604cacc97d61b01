/* The site of a stack is the code that a person would blame for it. */
#ifndef ANALYSIS_MODEL_SITES_H
#define ANALYSIS_MODEL_SITES_H

#include "analysis/model/frames.h"

struct site {
    const struct line *leaf;
    /* When the leaf is a wrapper or library code, the caller that takes the blame; else NULL. */
    const struct line *caller;
};

/* Allocations' sites are known only once the profile is finished. */
struct site stack_site(const struct profile *profile, struct frame_style style, uint32_t stack);

/* Where the user's own code is, as far as it was found. */
static inline const struct line *site_own_line(struct site site)
{
    return site.caller ? site.caller : site.leaf;
}

/* Equal for sites that name the same functions. */
static inline uint64_t site_functions(struct site site)
{
    return map_pair(site.leaf->function, site.caller ? site.caller->function : 0);
}

/* Every stack has these, so they explain nothing. Nor does the main of a stripped program. */
bool function_is_startup(const struct function *function);
/* Neither a library's, nor machinery, nor without a name. */
bool is_own_code(const struct profile *profile, const struct line *line);
/* Whether a sample of time was taken in the collector, or in the C library on its behalf. */
bool stack_is_in_collector(const struct profile *profile, uint32_t stack);
/* Guile compiles a changed file on its first run, which says nothing about the program. */
bool stack_is_compiling(const struct profile *profile, uint32_t stack);
double measure_compiling(const struct profile *profile, const struct measure *measure);

struct site_bytes {
    struct site site;
    double bytes; /* estimated from the samples */
    uint64_t samples;
};

/* Numbers the sites that allocate. A zeroed one is empty. */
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
