/* The host's collector. The agent does not link it: it finds whichever one the host has loaded, and
 * never initialises it, allocates from it or makes it collect unasked. */
#ifndef GCPROF_BINDING_COLLECTOR_H
#define GCPROF_BINDING_COLLECTOR_H

#include "gcprof/binding/functions.h"
#include "include/rtprof/plugin.h"
#include "runtime/handler/modules.h"
#include "runtime/lock.h"
#include "runtime/process/handover.h"

#define COLLECTOR_FIELD(name) __typeof__(&GC_##name) name;

struct collector {
    /* These pass by our hooks. An optional one may be NULL. */
    EACH_COLLECTOR_FUNCTION(COLLECTOR_FIELD)
    _Atomic bool is_found;
    bool is_library;      /* its module holds nothing else */
    uintptr_t start, end; /* that library, or else the collector's code */
    _Atomic uint64_t publishing_due_bytes;
    uint64_t module;          /* its identity */
    struct handover handover; /* of its callbacks */
    struct rtprof_symbol symbols[COLLECTOR_FUNCTIONS];
};

extern struct collector collector;

bool collector_holds(uintptr_t address);
bool collector_function_holds(enum collector_function function, uintptr_t address);
/* An address in its code. */
uintptr_t collector_anchor(void);

/* Needs the agent's lock. */
void collector_bind(const struct rtprof_symbol *symbols, const struct code_module *module,
                    bool is_library);
/* The host may unload the collector, and load it again. */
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
