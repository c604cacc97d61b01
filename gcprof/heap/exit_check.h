/* A program may call exit from a signal handler or a callback while its thread is inside the
 * collector, with the lock held or the heap half changed. The stack tells most of that at once.
 * What it cannot show is found by trying the lock. */
#ifndef GCPROF_HEAP_EXIT_CHECK_H
#define GCPROF_HEAP_EXIT_CHECK_H

#define NO_COLLECTION_AT_EXIT(reason)                                                              \
    "There was no collection at exit: " reason ". Live data describes an earlier one."

/* NULL when the calling thread, which is exiting, can collect without a deadlock or a crash.
 * Otherwise a warning that says why not. */
const char *exit_obstacle(void);

#endif
