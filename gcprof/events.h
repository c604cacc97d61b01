/* The collector has room for one event callback. These let the host keep its own behind ours. */
#ifndef GCPROF_EVENTS_H
#define GCPROF_EVENTS_H

#include "gcprof/collector_functions.h"

void hooked_set_on_collection_event(GC_on_collection_event_proc callback);
GC_on_collection_event_proc hooked_get_on_collection_event(void);

#endif
