/* A perf event that signals another process's thread after each period of user time. */
#ifndef RECORDER_CLOCKS_PERF_EVENT_H
#define RECORDER_CLOCKS_PERF_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns its descriptor, whose lowest bit is `parity`, or -1 with errno set. It is silent until
 * it is enabled, and ends at the thread's exec. */
int perf_event_prepare(pid_t tid, uint64_t period_ns, unsigned parity);
bool perf_event_enable(int fd);

#endif
