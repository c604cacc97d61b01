/* A perf event that signals the calling thread after each period of user time. */
#ifndef STATPROF_CPU_HANDLER_PERF_EVENT_H
#define STATPROF_CPU_HANDLER_PERF_EVENT_H

#include "statprof/cpu/handler/clock.h"

bool perf_event_start(struct thread_clock *clock, int fd_to_avoid);

#endif
