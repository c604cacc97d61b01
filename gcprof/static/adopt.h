/* What librtprof-wrap.a and the agent agree on. Programs carry a copy of this, so functions may
 * only be added, at the end of EACH_COLLECTOR_FUNCTION.  */
#ifndef GCPROF_STATIC_ADOPT_H
#define GCPROF_STATIC_ADOPT_H

#include "base/common.h"
#include "gcprof/hooks.h"

#define EACH_WRAPPED_FUNCTION(X)                                                                   \
    EACH_ENTRY_POINT(X)                                                                            \
    X(GC_warn_proc, get_warn_proc, (void), ())                                                     \
    X(GC_on_collection_event_proc, get_on_collection_event, (void), ())                            \
    X(void *, generic_malloc, (size_t size, int kind), (size, kind))                               \
    X(void *, malloc_many, (size_t size), (size))                                                  \
    X(void *, realloc, (void *object, size_t size), (object, size))

#define EACH_WRAPPED_PROCEDURE(X)                                                                  \
    X(void, set_warn_proc, (GC_warn_proc procedure), (procedure))                                  \
    X(void, free, (void *object), (object))                                                        \
    X(void, set_on_collection_event, (GC_on_collection_event_proc callback), (callback))

#define EACH_WRAPPED(X) EACH_WRAPPED_FUNCTION(X) EACH_WRAPPED_PROCEDURE(X)

/* Takes the collector's own functions, and replaces the wrapped ones in `hooks`. `size` is that of
 * the caller's struct. */
EXPORTED void rtprof_agent_use_static_collector(const struct collector_functions *real,
                                                struct collector_functions *hooks, size_t size);

#endif
