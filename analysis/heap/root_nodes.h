/* Adds a loaded snapshot's roots to its graph. */
#ifndef ANALYSIS_HEAP_ROOT_NODES_H
#define ANALYSIS_HEAP_ROOT_NODES_H

#include "analysis/heap/heap.h"

/* Named stacks that wait at one line become one root, so the profile's sites must be known. False
 * when memory ran out. */
bool heap_add_root_nodes(struct heap *heap);

#endif
