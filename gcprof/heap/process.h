/* Starts the snapshot's process by a bare clone with no exit signal: the host's fork handlers do
 * not run, and its `wait` and SIGCHLD handler never see the child. */
#ifndef GCPROF_HEAP_PROCESS_H
#define GCPROF_HEAP_PROCESS_H

#include "gcprof/heap/roots.h"

enum {
    CHILD_STACK_BYTES = 1 << 20 /* for writing the graph */
};

/* It borrows the descriptors, on a thread that has a table of its own. */
typedef void snapshot_receiver(int graph_fd, int hangup_fd);

/* With the collector's lock, copies the host, whose world must be stopped, into a process that
 * writes the graph. Returns an errno value: EBUSY when too many earlier ones are still at work. */
int snapshot_process_start(const struct roots *roots, snapshot_receiver *receive);
/* The same for a caller with descriptors of its own, but the child returns too, with `*graph_fd`
 * set, and has yet to mark. */
int snapshot_process_fork(snapshot_receiver *receive, int *graph_fd);
bool snapshot_processes_exist(void);
/* Clears away the processes that have ended. */
void snapshot_processes_reap(void);
/* Until all have. */
void snapshot_processes_await(bool ends_them);
void snapshot_processes_forget(void);

#endif
