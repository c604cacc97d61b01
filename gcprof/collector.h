/* The host's collector. The agent does not link it: it finds whichever one the host has loaded, and
 * never initialises it, allocates from it or makes it collect unasked. */
#ifndef GCPROF_COLLECTOR_H
#define GCPROF_COLLECTOR_H

#include "gcprof/collector_functions.h"
#include "runtime/agent.h"

struct collector {
    EACH_COLLECTOR_FUNCTION(COLLECTOR_FIELD)
    _Atomic bool is_found;
    /* Its calls to itself cannot be hooked, so its public entry points are instead. */
    bool binds_itself;
    uintptr_t start, end; /* its module, unless it is linked statically */
};

extern struct collector collector;

bool collector_holds(uintptr_t address);

/* Takes the place of any collector found so far. Needs the agent's lock. */
void collector_adopt_static(const struct collector_functions *functions);

/* Copies the collector's own count of allocated bytes to the recordings. Takes no lock. */
void collector_publish_totals(void);

/* gcprof/events.c */
void events_attach(void);
void events_detach(void);

/* Called for each of the collector's events, with its lock held, before the host's callback.
 * Between POST_STOP_WORLD and PRE_START_WORLD it must not allocate, unwind or wait. */
void heap_on_event(GC_EventType event);

/* Called where the host is about to allocate, so that a collection may happen. */
void heap_before_allocating(void);

/* gcprof/binding/own_data.c: both need the agent's lock. */
void own_data_hide(void);
void own_data_show(void);

/* gcprof/hooks.c */
void allocation_hooks_attach(void);

#endif
