#include "gcprof/binding/collector.h"

#include <string.h>

#include "runtime/handler/thread.h"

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

bool collector_function_holds(enum collector_function function, uintptr_t address)
{
    const struct rtprof_symbol *symbol = &collector.symbols[function];
    return address - (uintptr_t)symbol->address < symbol->size;
}

uintptr_t collector_anchor(void)
{
    return (uintptr_t)collector.symbols[COLLECTOR_generic_malloc_many].address;
}

void collector_bind(const struct rtprof_symbol *symbols, const struct code_module *module,
                    bool is_library)
{
#define BIND(name) collector.name = symbols[COLLECTOR_##name].address;
    EACH_COLLECTOR_FUNCTION(BIND)
    memcpy(collector.symbols, symbols, sizeof collector.symbols);
    collector.is_library = is_library;
    collector.start = module->start;
    collector.end = module->end;
    collector.module = module_identity(collector_anchor());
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
    return collector.is_found && module_identity(collector_anchor()) != collector.module;
}

void collector_with_lock(GC_fn_type function, void *argument)
{
    bool was_held = collector_note_lock(true);
    collector.call_with_alloc_lock(function, argument);
    collector_note_lock(was_held);
}
