/* Sees the roots that the collector pushes, or marks at once, in one collection. */
#ifndef GCPROF_HEAP_PUSHES_H
#define GCPROF_HEAP_PUSHES_H

#include "formats/heap_records.h"
#include "gcprof/binding/functions.h"

struct push_watcher {
    /* With the best guess at its kind. A single object has `end` equal to `start`. */
    void (*note)(uintptr_t start, uintptr_t end, enum root_kind guess);
    uintptr_t data_start, data_end; /* of the collector's module */
};

/* With the agent's lock, once the collector is found. */
void pushes_attach(void);

/* For the collecting thread, while the world is stopped. The second may come without the first, and
 * returns whether every push since then was seen. */
void pushes_begin_watching(struct push_watcher watcher);
bool pushes_stop_watching(void);

#endif
