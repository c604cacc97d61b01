/* What plugins may ask about the collector's objects, in the host and in a snapshot's process. */
#ifndef GCPROF_HEAP_OBJECTS_H
#define GCPROF_HEAP_OBJECTS_H

#include "gcprof/heap/child.h"

/* From now on this is a snapshot's process, in which only these objects exist. */
void objects_use_index(const struct heap_index *index);
/* NULL in the host. */
const struct heap_index *objects_index(void);
/* The type that the plugins give to it, or NULL. */
const char *objects_ask_type(const struct object *object);

#endif
