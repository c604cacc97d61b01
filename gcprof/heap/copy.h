/* Collects in a copy of the process, so that the program need not.
 *
 * A copy has only the thread that made it. Each of the program's gets a stand-in there, with its
 * thread-local data, on its stack, below its registers. The collector takes them for the threads
 * that it knows, so it finds the very roots that it would in the program. */
#ifndef GCPROF_HEAP_COPY_H
#define GCPROF_HEAP_COPY_H

#include "base/error.h"
#include "protocol/visit.h"

/* In the program, beforehand. It may ask the recorder. */
bool heap_copy_prepare(struct error *error);
/* In the copy, with no lock held. The snapshot ends the process once it has marked. */
_Noreturn void heap_copy_collect(const struct stopped_thread *threads, size_t count);

#endif
