#include "gcprof/collector.h"

#include <stdio.h>

#include "gcprof/live_set.h"
#include "runtime/handler/modules.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/hooks/got.h"
#include "runtime/thread.h"

struct collector collector;

static bool is_attached;
/* Per recording, the collector's count when it was last published. */
static _Atomic uint64_t published_bytes[RECORDING_SLOTS];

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

static void find_collector(void)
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
    EACH_RECORDING(recording) {
        if (!collector.is_found || !recording_enter(recording))
            continue;
        /* Read without the lock, the count can be short for a moment; it never goes back here. */
        uint64_t total = collector.get_total_bytes();
        uint64_t seen = published_bytes[recording->slot];
        if (total > seen &&
            atomic_compare_exchange_strong(&published_bytes[recording->slot], &seen, total))
            recording_count(recording, COUNTER_GC_ALLOCATED_BYTES, total - seen);
        recording_leave(recording);
    }
}

static void begin_counting(struct recording *recording)
{
    if (!collector.is_found || !recording_enter(recording))
        return;
    published_bytes[recording->slot] = collector.get_total_bytes();
    recording_set(recording, COUNTER_COLLECTOR_VERSION, collector.get_version());
    recording_leave(recording);
}

/* The host may unload the collector, and load it again elsewhere. */
static void forget_if_unloaded(void)
{
    if (collector.is_found && collector.start &&
        dynamic_find_beside(collector.start, "GC_base") != (void *)collector.base) {
        collector.is_found = is_attached = false;
        live_set_clear();
    }
}

static void modules_changed(void)
{
    forget_if_unloaded();
    if (!collector.is_found)
        find_collector();
    if (is_attached || !collector.is_found)
        return;
    is_attached = true;
    EACH_RECORDING(recording)
        begin_counting(recording);
    events_attach();
    allocation_hooks_attach();
    own_data_hide();
}

void collector_adopt_static(const struct collector_functions *functions)
{
    if (is_attached)
        events_detach();
    is_attached = false;
#define COPY(name) collector.name = functions->name;
    EACH_COLLECTOR_FUNCTION(COPY)
    collector.start = collector.end = 0;
    collector.binds_itself = true;
    collector.is_found = true;
    if (agent_is_running())
        modules_changed();
}

static void detach(void)
{
    forget_if_unloaded();
    if (is_attached) {
        events_detach();
        own_data_show();
    }
    is_attached = false;
}

static void start(struct recording *recording)
{
    begin_counting(recording);
    sampler_configure(NULL);
}

static void stop(struct recording *recording)
{
    forget_if_unloaded();
    collector_publish_totals();
    sampler_configure(recording);
}

const struct probe collector_probe = {.modules_changed = modules_changed,
                                      .detach = detach,
                                      .start = start,
                                      .stop = stop,
                                      .forked = live_set_clear};
