/* The holders that plugins name in a snapshot's process. Each becomes a root. */
#ifndef GCPROF_HEAP_HOLDERS_H
#define GCPROF_HEAP_HOLDERS_H

#include "gcprof/heap/child.h"
#include "include/rtprof/plugin.h"

/* Asks the plugins, and writes the roots of named slots and objects. */
void holders_describe(const struct heap_index *index);
/* Begins the root of a holder whose pointers others may share. */
void holders_begin_slots(const struct rtprof_holder *holder);
/* If a plugin named the stack that ends at `end`, begins its root and returns true. */
bool holders_begin_stack(uintptr_t end);

#endif
