/* Follows the collector's events. */
#ifndef GCPROF_EVENTS_H
#define GCPROF_EVENTS_H

#include "gcprof/binding/functions.h"

/* Both need the agent's lock. */
void events_attach(void);
void events_detach(void);

/* The collector has room for one callback. These let the host keep its own behind ours. */
void hooked_set_on_collection_event(GC_on_collection_event_proc callback);
GC_on_collection_event_proc hooked_get_on_collection_event(void);

#endif
