/* The host's collector. The agent does not link it: it finds whichever one the host has loaded, and
 * never initialises it, allocates from it or makes it collect unasked. */
#ifndef GCPROF_BINDING_COLLECTOR_H
#define GCPROF_BINDING_COLLECTOR_H

#include "gcprof/binding/functions.h"
#include "runtime/lock.h"

struct collector {
    EACH_COLLECTOR_FUNCTION(COLLECTOR_FIELD)
    _Atomic bool is_found;
    /* Its calls to itself cannot be hooked, so its public entry points are instead. */
    bool binds_itself;
    uintptr_t start, end; /* its module, unless it is linked statically */
    _Atomic uint64_t publishing_due_bytes;
};

extern struct collector collector;

bool collector_holds(uintptr_t address);

/* These need the agent's lock. The second takes the place of any collector found so far. */
void collector_find(void);
void collector_use_static(const struct collector_functions *functions);
/* The host may unload the collector, and load it again elsewhere. */
bool collector_is_gone(void);

void collector_begin_counting(struct recording *recording);
/* Copies the collector's own count of allocated bytes to the recordings. Takes no lock. */
void collector_publish_totals(void);

/* For every slow path. A process may end by _exit, exec or a signal, with no last word, and its
 * count must not then depend on where the last random sample fell. */
static inline void collector_publish_if_due(void)
{
    if (collector.get_total_bytes() > collector.publishing_due_bytes)
        collector_publish_totals();
}

void collector_with_lock(GC_fn_type function, void *argument);

/* The collector cannot be asked who has its lock, so a debug build keeps track. */
extern THREAD_LOCAL bool collector_lock_is_held;

/* Returns what was noted before. */
static inline bool collector_note_lock(bool is_held)
{
#ifdef RTPROF_DEBUG
    bool was_held = collector_lock_is_held;
    collector_lock_is_held = is_held;
    return was_held;
#else
    return is_held;
#endif
}

#define ASSERT_COLLECTOR_LOCKED() DEBUG_ASSERT(collector_lock_is_held)

#endif
