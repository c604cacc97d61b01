/* Gives each object of a snapshot the type that a plugin knows it by. */
#ifndef GCPROF_HEAP_TYPES_H
#define GCPROF_HEAP_TYPES_H

#include "gcprof/heap/child.h"

/* Writes nothing when no plugin knows types. Returns a set of enum snapshot_gap. */
unsigned types_write(const struct heap_index *index);

#endif
