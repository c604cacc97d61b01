/* Heap snapshots, inside the host. docs/heap-snapshots.md explains how they work. */
#ifndef GCPROF_HEAP_SNAPSHOT_H
#define GCPROF_HEAP_SNAPSHOT_H

#include "gcprof/heap/roots.h"

/* For librtprof: collects, and takes a snapshot for every running recording. Returns an
 * enum rtprof_status. */
EXPORTED int rtprof_agent_take_snapshot(struct error *error);

/* exit_check.c */
#define NO_COLLECTION_AT_EXIT(reason)                                                              \
    "There was no collection at exit: " reason ". Live data describes an earlier one."

/* NULL when the calling thread, which is exiting, can collect without a deadlock or a crash.
 * Otherwise a warning that says why not. */
const char *exit_obstacle(void);

/* process.c: these need the collector's lock. */
struct snapshot_process {
    int graph_fd, hangup_fd; /* the caller closes them */
};

/* Copies the host, whose world must be stopped, into a process that writes the graph. Returns an
 * errno value: EBUSY when too many earlier ones are still at work. */
int snapshot_process_start(const struct roots *roots, struct snapshot_process *process);
/* Clears away the processes that have ended. */
void snapshot_processes_reap(void);
void snapshot_processes_forget(void);

#endif
