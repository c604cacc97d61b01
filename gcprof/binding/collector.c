#include "gcprof/binding/collector.h"

#include <stdio.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/handler/thread.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/hooks/got.h"

struct collector collector;

THREAD_LOCAL bool collector_lock_is_held;

/* A published count lags by at most one part in this many. */
enum {
    PUBLISHING_PARTS = 1024
};

/* Per recording, the collector's count at its start, and when it was last published. */
static _Atomic uint64_t starting_bytes[RECORDING_SLOTS], published_bytes[RECORDING_SLOTS];

bool collector_holds(uintptr_t address)
{
    return address >= collector.start && address < collector.end;
}

static bool look_up_functions(uintptr_t anchor)
{
    const char *missing = NULL;
#define LOOK_UP(name)                                                                              \
    collector.name = dynamic_find_beside(anchor, "GC_" #name);                                     \
    missing = collector.name ? missing : "GC_" #name;
    EACH_COLLECTOR_FUNCTION(LOOK_UP)
    if (missing) {
        char text[200];
        snprintf(
            text, sizeof text,
            "The collector lacks %s, so only time is sampled; use a threaded libgc 8.0 or later.",
            missing);
        agent_warn(text);
    }
    return !missing;
}

void collector_find(void)
{
    uintptr_t anchor = (uintptr_t)dynamic_find_anywhere("GC_generic_malloc_many");
    struct code_module module;
    if (!anchor || !module_map_find(anchor, &module) || !look_up_functions(anchor))
        return;
    collector.start = module.start;
    collector.end = module.end;
    collector.binds_itself = !got_module_imports(anchor, "GC_generic_malloc_many");
    collector.is_found = true;
}

void collector_publish_totals(void)
{
    uint64_t due_bytes = UINT64_MAX;
    EACH_RECORDING(recording) {
        if (!collector.is_found || !recording_enter(recording))
            continue;
        /* Read without the lock, the count can be short for a moment; it never goes back here. */
        uint64_t total = collector.get_total_bytes();
        uint64_t seen = published_bytes[recording->slot];
        if (total > seen &&
            atomic_compare_exchange_strong(&published_bytes[recording->slot], &seen, total))
            recording_count(recording, COUNTER_GC_ALLOCATED_BYTES, total - seen);
        uint64_t counted = excess(total, starting_bytes[recording->slot]);
        due_bytes = min_u64(due_bytes, total + counted / PUBLISHING_PARTS);
        recording_leave(recording);
    }
    /* A recording that is paused may go on at any moment. */
    collector.publishing_due_bytes = due_bytes == UINT64_MAX ? 0 : due_bytes;
}

void collector_begin_counting(struct recording *recording)
{
    if (!collector.is_found || !recording_enter(recording))
        return;
    starting_bytes[recording->slot] = published_bytes[recording->slot] =
        collector.get_total_bytes();
    collector.publishing_due_bytes = 0;
    recording_set(recording, COUNTER_COLLECTOR_VERSION, collector.get_version());
    recording_leave(recording);
}

bool collector_is_gone(void)
{
    return collector.is_found && collector.start &&
           dynamic_find_beside(collector.start, "GC_base") != (void *)collector.base;
}

void collector_use_static(const struct collector_functions *functions)
{
#define COPY(name) collector.name = functions->name;
    EACH_COLLECTOR_FUNCTION(COPY)
    collector.start = collector.end = 0;
    collector.binds_itself = true;
    collector.is_found = true;
}

void collector_with_lock(GC_fn_type function, void *argument)
{
    bool was_held = collector_note_lock(true);
    collector.call_with_alloc_lock(function, argument);
    collector_note_lock(was_held);
}
