/* What survived a collection. Each process is described by one of its collections: the last in the
 * selection or, with `at_peak`, the one that left most. MEASURE_LIVE is the sum over processes.
 *
 * Objects younger than that collection are neither live nor dead. Except at the peak, those that
 * were freed by hand after it are left out.
 *
 * With MEASURE_MALLOC_LIVE for `kind`, the same for the blocks that malloc holds. Their ages are in
 * milliseconds. */
#ifndef ANALYSIS_MEMORY_LIVE_H
#define ANALYSIS_MEMORY_LIVE_H

#include "analysis/memory/live_part.h"

struct live_site {
    uint32_t number; /* as in a trend */
    uint32_t stack;  /* the one that holds most */
    uint64_t samples;
    double bytes, objects, variance;
    double allocated_bytes; /* up to the collection, in the file that holds it */
    double age;             /* collections survived: the mean, by bytes */
    double growth;          /* bytes a second when it grows steadily, otherwise 0 */
};

struct live_summary {
    ARRAY(struct live_moment) moments;
    ARRAY(struct live_site) sites; /* most live bytes first */
};

/* False when memory ran out. Free the summary whatever the result. */
bool live_summarise(const struct profile *profile, enum measure_kind kind,
                    struct live_summary *summary);
void live_summary_free(struct live_summary *summary);

bool live_is_growing(const struct profile *profile, enum measure_kind kind);
/* Whether the stack's site grows steadily in some process. */
bool live_stack_is_growing(const struct profile *profile, enum measure_kind kind, uint32_t stack);

/* The exact size of what survived, if heap snapshots were taken at the very collections that
 * describe the processes; otherwise 0. */
uint64_t live_snapshot_bytes(const struct profile *profile);
/* The same for the last snapshot, whenever and of whichever process it was taken. */
uint64_t live_latest_snapshot_bytes(const struct profile *profile);

/* The most that any one process held at once. */
double malloc_peak_bytes(const struct profile *profile);

/* The bytes that an entry of `profile->collections` found dead, estimated from the samples. */
double live_reclaimed_bytes(const struct profile *profile, size_t collection);

#endif
