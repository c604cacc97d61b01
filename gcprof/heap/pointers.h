/* Finds the pointers in an object as the collector does. Its descriptors, displacements and mark
 * procedures are private, so they are learnt by experiment, which the host never feels. */
#ifndef GCPROF_HEAP_POINTERS_H
#define GCPROF_HEAP_POINTERS_H

#include "gcprof/heap/child.h"

void pointers_prepare(const struct heap_index *index, const struct roots *roots);
/* The edge that a word makes, or NO_EDGE. In a stack any interior pointer counts. */
int64_t pointers_follow(uintptr_t word, bool is_in_stack);
/* Calls output_edge for each pointer in the object. */
void pointers_scan(const struct object *object);
/* A set of enum snapshot_gap, for what has been scanned. */
unsigned pointers_gaps(void);

#endif
