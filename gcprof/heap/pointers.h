/* Finds the pointers in an object as the collector does. Its descriptors, displacements and mark
 * procedures are private, so they are learnt by experiment, which the host never feels. */
#ifndef GCPROF_HEAP_POINTERS_H
#define GCPROF_HEAP_POINTERS_H

#include "gcprof/heap/child.h"

void pointers_prepare(const struct heap_index *index, const struct roots *roots);
/* The edge that a word makes, or NO_EDGE. In a stack any interior pointer counts. */
int64_t pointers_follow(uintptr_t word, bool is_in_stack);
/* Returns the edge that the word at `slot` makes, and leaves it out of every later scan. NO_EDGE
 * when it makes none, or was taken before. */
int64_t pointers_take_slot(uintptr_t slot);
bool pointers_slot_is_taken(uintptr_t slot);
/* Calls output_edge for each pointer in the object. */
void pointers_scan(const struct object *object);
/* A set of enum snapshot_gap, for what has been scanned. */
unsigned pointers_gaps(void);

#endif
