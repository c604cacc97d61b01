/* Writes the pointers of every root. */
#ifndef GCPROF_HEAP_ROOT_SCAN_H
#define GCPROF_HEAP_ROOT_SCAN_H

#include "gcprof/heap/child.h"

void root_scan(const struct heap_index *index, const struct roots *roots);
void root_scan_words(const struct root_range *range,
                     void (*visit)(uintptr_t slot, uintptr_t word, bool is_in_stack));

#endif
