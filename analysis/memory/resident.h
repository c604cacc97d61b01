/* What resident memory consisted of, in the largest process at its largest. */
#ifndef ANALYSIS_MEMORY_RESIDENT_H
#define ANALYSIS_MEMORY_RESIDENT_H

#include "analysis/model/profile.h"

/* The four parts add up to `bytes`. */
struct resident_account {
    uint32_t process;
    uint64_t time_ns;
    double bytes;
    double live_bytes;      /* at the collection before */
    double heap_rest_bytes; /* free, or allocated since that collection */
    double malloc_bytes;
    double other_bytes;
    double shared_bytes; /* the part of the other bytes that is files and shared memory */
    bool
        is_uncollected; /* the heap has grown much since that collection, so its rest is not free */
};

/* NULL when the profile does not tell. */
const struct resident_account *resident_peak(const struct profile *profile);
/* Whether so much is unexplained that sampling malloc is worth a try. */
bool resident_suggests_malloc(const struct profile *profile);

#endif
