/* Writes the pointers of every root. */
#ifndef GCPROF_HEAP_ROOT_SCAN_H
#define GCPROF_HEAP_ROOT_SCAN_H

#include "gcprof/heap/child.h"

void root_scan(const struct heap_index *index, const struct roots *roots);

#endif
