/* Heap snapshots, inside the host. docs/heap-snapshots.md explains how they work. */
#ifndef GCPROF_HEAP_SNAPSHOT_H
#define GCPROF_HEAP_SNAPSHOT_H

#include "gcprof/binding/functions.h"
#include "runtime/handler/probe.h"

extern const struct probe heap_probe;

/* Collects, and takes a snapshot for every running recording. Returns an enum rtprof_status. */
int heap_take_snapshot(struct error *error);

/* Called for each of the collector's events, with its lock held, before the host's callback.
 * Between POST_STOP_WORLD and PRE_START_WORLD it must not allocate, unwind or wait. */
void heap_on_event(GC_EventType event);

/* For a thread that the collector does not know, and so does not stop. */
void heap_await_running_world(void);

/* With the collector's lock, and every thread of the program stopped: meets a request of
 * `rt-record --snapshot` by copying the process. True in the copy, which must then collect. */
bool heap_copy_if_asked(void);

/* Called where the host is about to allocate, so that a collection may happen. */
void heap_before_allocating(void);

#endif
