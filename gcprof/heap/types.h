/* Gives each object of a snapshot the type that a plugin knows it by. */
#ifndef GCPROF_HEAP_TYPES_H
#define GCPROF_HEAP_TYPES_H

#include "gcprof/heap/child.h"

void types_prepare(const struct heap_index *index);
/* Asks the plugins. Call it while the object is being scanned anyway. */
void types_note(const struct object *object);
/* Writes nothing when no object has a type. Returns a set of enum snapshot_gap. */
unsigned types_write(const struct heap_index *index);

#endif
