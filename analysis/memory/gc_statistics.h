/* Figures that follow from a profile's collections. NAN stands for what is not known. */
#ifndef ANALYSIS_MEMORY_GC_STATISTICS_H
#define ANALYSIS_MEMORY_GC_STATISTICS_H

#include "analysis/memory/gc.h"

enum gc_phase {
    GC_PHASE_STOP,
    GC_PHASE_MARK,
    GC_PHASE_RESTART,
    GC_PHASE_SWEEP,
    GC_PHASE_OTHER,
    GC_PHASE_COUNT,
};

extern const char *const gc_phase_names[GC_PHASE_COUNT];

struct gc_statistics {
    /* Of each collection's longest pause, which is its only one unless marking is incremental. */
    uint64_t median_ns, percentile_90_ns, percentile_99_ns, longest_ns;
    uint64_t pause_ns;
    uint64_t phase_ns[GC_PHASE_COUNT];
    ARRAY(struct gc_blame) blames; /* most pause first */
};

/* False when memory ran out. Free the statistics whatever the result. */
bool gc_statistics_build(struct gc_statistics *statistics, const struct profile *profile);
void gc_statistics_free(struct gc_statistics *statistics);

/* Memory just after one collection. */
struct gc_memory {
    double heap_bytes; /* less what was returned to the system */
    double live_bytes;
    double reclaimed_bytes, reclaimed_share; /* of what was in use before it */
    double resident_bytes;
    /* Resident memory in three parts. */
    double resident_live_bytes, resident_free_bytes, resident_outside_bytes;
};

struct gc_memory gc_memory_after(const struct profile *profile, size_t collection);

#endif
