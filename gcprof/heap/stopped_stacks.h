/* The threads' stacks as the kernel sees them, for a collector that scans them without a call. */
#ifndef GCPROF_HEAP_STOPPED_STACKS_H
#define GCPROF_HEAP_STOPPED_STACKS_H

#include <stdbool.h>
#include <stdint.h>

/* Visits the part in use of each, while the world is stopped. False if some cannot be told. */
bool stopped_stacks_visit(void (*visit)(uintptr_t start, uintptr_t end));

#endif
