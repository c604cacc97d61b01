/* The whole work of a snapshot's process. */
#ifndef GCPROF_HEAP_GRAPH_H
#define GCPROF_HEAP_GRAPH_H

#include "gcprof/heap/roots.h"

/* Writes the marked objects, their types and their roots to `fd`, and ends the process. */
_Noreturn void graph_write(const struct roots *roots, int fd);

#endif
