#include "gcprof/probe.h"

#include "gcprof/binding/hooking.h"
#include "gcprof/binding/own_data.h"
#include "gcprof/binding/search.h"
#include "gcprof/events.h"
#include "gcprof/free_lists.h"
#include "gcprof/heap/snapshot.h"
#include "gcprof/hooks.h"
#include "gcprof/live_set.h"
#include "gcprof/sampler.h"
#include "gcprof/warnings.h"
#include "runtime/patching/entries.h"
#include "runtime/process/handover.h"

static bool is_attached;
/* By the time of the next look, it may be back at the same address. */
static _Atomic bool was_unloaded;

static void module_unloaded(void)
{
    if (collector_is_gone())
        was_unloaded = true;
}

static void forget_if_unloaded(void)
{
    if (atomic_exchange(&was_unloaded, false) || collector_is_gone()) {
        collector.is_found = is_attached = false;
        collector_forget_hooks();
        live_set_clear();
    }
}

static void take_callbacks(void)
{
    events_hook();
    warnings_hook();
    if (agent.is_attached) {
        collector_patch_entries();
        got_patch_all();
        /* It takes the lock, for which a call that went past the hooks may be waiting too. */
        collector.get_warn_proc();
        handover_prepare();
    }
    handover_begin(&collector.handover);
    events_attach();
    warnings_attach();
    handover_end(&collector.handover);
}

static void give_back_callbacks(void)
{
    handover_begin(&collector.handover);
    events_detach();
    warnings_detach();
    handover_end(&collector.handover);
}

static void modules_changed(void)
{
    forget_if_unloaded();
    collector_search();
    if (is_attached || !collector.is_found)
        return;
    is_attached = true;
    EACH_RECORDING(recording)
        collector_begin_counting(recording);
    take_callbacks();
    allocation_hooks_attach();
    free_lists_attach();
    own_data_hide();
}

static void detach(void)
{
    forget_if_unloaded();
    /* The collector of a program with one thread takes no lock, and calls its callback twice after
     * one look at whether it has any. */
    if (agent.is_attached)
        heap_await_running_world();
    if (is_attached) {
        give_back_callbacks();
        own_data_show();
    }
    entries_restore_all();
    collector_forget_hooks();
    is_attached = false;
}

static void start(struct recording *recording)
{
    collector_introduce(recording);
    collector_begin_counting(recording);
    sampler_configure(NULL);
}

static void stop(struct recording *recording)
{
    forget_if_unloaded();
    collector_warn_of_other();
    collector_publish_totals();
    sampler_configure(recording);
}

/* The host's threads also begin in the collector, ECL's with signals blocked as a marker's are. But
 * they are given a pointer, and a marker its number. */
static void thread_launch(struct thread *thread, void *(*routine)(void *), void *argument)
{
    thread->is_gc_marker = collector_holds((uintptr_t)routine) && (uintptr_t)argument < PAGE_BYTES;
}

const struct probe collector_probe = {.slot = &sampler_slot,
                                      .modules_changed = modules_changed,
                                      .detach = detach,
                                      .start = start,
                                      .stop = stop,
                                      .thread_launch = thread_launch,
                                      .module_unloaded = module_unloaded,
                                      .forked = live_set_clear};
