/* Part of rtprof.h: heap snapshots. docs/heap-snapshots.md is the manual. */
#ifndef RTPROF_HEAP_H
#define RTPROF_HEAP_H

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* Collects, and adds a snapshot of the object graph to each running profile: this process's own and
 * rt-record's. `rt-report why` reads it. The calling thread must be known to the collector.
 *
 * Returns an enum rtprof_status as soon as the collection is over. The graph is written in the
 * background; if that fails, the profile says so. */
int rtprof_heap_snapshot(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
