/* Keeps a thread's exact totals of bytes, while calls are counted. */
#ifndef GCPROF_METERS_H
#define GCPROF_METERS_H

#include "runtime/handler/probe.h"

static inline bool meters_are_on(const struct thread *thread)
{
    return thread && thread->meters.is_on && agent.wanted_meters && agent_counts_calls();
}

void meters_add_object(struct thread *thread, size_t size_bytes);
/* Needs no lock, and brings the peak up to date. */
void meters_measure_heap(struct heap_use *use);

#endif
