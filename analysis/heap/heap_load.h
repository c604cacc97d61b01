/* The heap snapshots of a loaded profile. */
#ifndef ANALYSIS_HEAP_HEAP_LOAD_H
#define ANALYSIS_HEAP_HEAP_LOAD_H

#include "analysis/heap/heap.h"

/* The snapshot that the selection chose, or NULL; it must have asked for PART_HEAP. */
struct heap *profile_heap(const struct profile *profile);
/* The first of that one's process, if the selection keeps it and it is another; or NULL. */
struct heap *profile_first_heap(const struct profile *profile);
/* Of its samples and snapshots. */
const struct type_list *profile_types(const struct profile *profile);
/* The marked bytes of the largest selected snapshot of that one's process. */
uint64_t profile_peak_snapshot_bytes(const struct profile *profile);
/* Of whole snapshots, chosen or not. */
size_t profile_snapshot_count(const struct profile *profile);

#endif
