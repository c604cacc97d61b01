/* Finds the types of a snapshot's objects, and names those that the runtime could not. */
#ifndef ANALYSIS_HEAP_TYPE_NAMES_H
#define ANALYSIS_HEAP_TYPE_NAMES_H

#include "analysis/heap/heap.h"

/* Both false when memory ran out. The heap must be traced. */
bool heap_settle_types(struct heap *heap, struct type_list *types, struct profile *profile);
/* After that, for all the profile's snapshots. `heap` is the chosen one, or NULL. */
bool types_name(struct type_list *types, struct profile *profile, const struct heap *heap);

#endif
