/* Times each collection, and records it with the stack that triggered it. The collector calls in
 * with its lock held, which also guards the state here. Incremental marking stops the world several
 * times for one collection, and mostly omits the START and END events.
 *
 * A stop function may abandon a collection after START, and then no other event follows. So START
 * only proposes when a pause began, and it is the stopping of the world that begins one. */
#include "gcprof/events.h"

#include <errno.h>

#include "gcprof/binding/hooking.h"
#include "gcprof/heap/roots.h"
#include "gcprof/heap/snapshot.h"
#include "gcprof/live_set.h"
#include "runtime/handler/sample.h"
#include "runtime/hooks/rescan.h"
#include "runtime/plugins/handler/object_types.h"
#include "runtime/plugins/handler/walk.h"
#include "runtime/process/loader_hooks.h"
#include "runtime/process/threads.h"

static struct {
    _Atomic GC_on_collection_event_proc host_callback;
    _Atomic bool is_attached;
    struct collection_payload current;
    bool has_marked;
    uint64_t announced_ns;   /* the time of the latest START */
    uint64_t pause_start_ns; /* 0 outside a pause */
    uint64_t phase_start_ns;
    uint64_t last_scan_ns;
} events;

static void set_phase(uint32_t phase)
{
    if (thread_self)
        thread_self->gc_phase = phase;
}

static void begin_pause(uint64_t now_ns)
{
    /* Only the incremental collector stops the world without a START of its own. */
    bool is_announced = events.announced_ns && !collector.is_incremental_mode();
    events.pause_start_ns = is_announced ? events.announced_ns : now_ns;
    events.announced_ns = 0;
    set_phase(SAMPLE_IN_MARK);
}

static void end_pause(uint64_t now_ns)
{
    uint64_t pause_ns = events.pause_start_ns ? now_ns - events.pause_start_ns : 0;
    events.current.pause_ns += pause_ns;
    events.current.longest_pause_ns = max_u64(events.current.longest_pause_ns, pause_ns);
    events.pause_start_ns = 0;
    set_phase(0);
}

/* The sweep resets these two counts. */
static void read_counts_before_sweep(void)
{
    struct GC_prof_stats_s stats;
    collector.get_prof_stats_unsafe(&stats, sizeof stats);
    events.current.allocated_bytes = stats.bytes_allocd_since_gc;
    if ((GC_signed_word)stats.bytes_reclaimed_since_gc > 0)
        events.current.reclaimed_bytes = stats.bytes_reclaimed_since_gc;
}

static void record_collection(void)
{
    struct GC_prof_stats_s stats;
    collector.get_prof_stats_unsafe(&stats, sizeof stats);
    events.current.number = stats.gc_no;
    events.current.heap_bytes = stats.heapsize_full;
    events.current.free_bytes = stats.free_bytes_full;
    events.current.unmapped_bytes = stats.unmapped_bytes;
    struct sample sample = {.type = MESSAGE_COLLECTION,
                            .thread = thread_current(),
                            .payload = {&events.current, sizeof events.current},
                            .is_essential = true};
    EACH_RECORDING(recording) {
        if (!sample.thread || !recording_accepts(recording))
            continue;
        /* A collection stops every thread, whoever triggered it. */
        if (sample_is_wanted(recording, sample.thread))
            sample_record_here(recording, &sample);
        else
            sample_record_marker(recording, &sample, MARKER_UNSAMPLED_THREAD);
    }
}

static void do_housekeeping(uint64_t now_ns)
{
    if (!agent_try_lock())
        return;
    modules_rescan();
    if (now_ns - events.last_scan_ns > NS_PER_SECOND) {
        events.last_scan_ns = now_ns;
        threads_scan();
    }
    CALL_PROBES(collection_end);
    agent_unlock();
}

static void finish_collection(uint64_t now_ns)
{
    end_pause(now_ns);
    if (agent_is_running()) {
        live_set_sweep();
        collector_publish_totals();
        record_collection();
        do_housekeeping(now_ns);
    }
    events.current = (struct collection_payload){0};
    events.has_marked = false;
}

static void follow(GC_EventType event)
{
    uint64_t now_ns = monotonic_ns();
    uint64_t phase_ns = events.pause_start_ns ? now_ns - events.phase_start_ns : 0;
    events.phase_start_ns = now_ns;
    switch (event) {
    case GC_EVENT_START:
        events.announced_ns = now_ns;
        break;
    case GC_EVENT_PRE_STOP_WORLD:
        begin_pause(now_ns);
        break;
    case GC_EVENT_POST_STOP_WORLD:
        events.current.stop_ns += phase_ns;
        break;
    case GC_EVENT_MARK_END:
        events.has_marked = true;
        /* fall through */
    case GC_EVENT_PRE_START_WORLD:
        events.current.mark_ns += phase_ns;
        break;
    case GC_EVENT_POST_START_WORLD:
        events.current.restart_ns += phase_ns;
        if (!events.has_marked)
            end_pause(now_ns);
        break;
    case GC_EVENT_RECLAIM_START:
        set_phase(SAMPLE_IN_SWEEP);
        read_counts_before_sweep();
        break;
    case GC_EVENT_RECLAIM_END:
        events.current.sweep_ns += phase_ns;
        finish_collection(now_ns);
        break;
    default:
        break;
    }
}

/* The host may exit from its callback, which must then count as inside the collector. */
static void tell_host(GC_EventType event)
{
    if (event == GC_EVENT_START)
        set_phase(SAMPLE_IN_MARK);
    events.host_callback(event);
    if (event == GC_EVENT_START)
        set_phase(0);
}

/* A recording may end at any moment, so every collection is followed to its end. */
static void on_event(GC_EventType event)
{
    int saved = errno;
    uintptr_t outer_work = own_work_begin(stack_pointer());
    bool was_locked = collector_note_lock(true);
    if (event == GC_EVENT_START && agent_is_running())
        loader_hold_unloading();
    else if (event == GC_EVENT_PRE_START_WORLD || event == GC_EVENT_END)
        loader_allow_unloading();
    if (event == GC_EVENT_MARK_START && agent_is_running())
        plugins_before_marking();
    if (event == GC_EVENT_MARK_END && agent_is_running()) {
        plugins_settle_types();
        plugins_after_marking();
    }
    roots_on_event(event);
    heap_on_event(event);
    follow(event);
    collector_note_lock(was_locked);
    own_work_end(outer_work);
    errno = saved;
    if (events.host_callback)
        tell_host(event);
}

static void *replace_host_callback(void *callback)
{
    events.host_callback = (GC_on_collection_event_proc)callback;
    return NULL;
}

/* The collector has room for one callback. These let the host keep its own behind ours. As with the
 * collector's own function, the lock keeps it from changing during a collection. */
static void hooked_set_on_collection_event(GC_on_collection_event_proc callback)
{
    handover_hold_off(&collector.handover);
    if (events.is_attached)
        collector_with_lock(replace_host_callback, (void *)callback);
    else
        collector.set_on_collection_event(callback);
    handover_allow(&collector.handover);
}

static GC_on_collection_event_proc hooked_get_on_collection_event(void)
{
    handover_hold_off(&collector.handover);
    GC_on_collection_event_proc callback =
        events.is_attached ? events.host_callback : collector.get_on_collection_event();
    handover_allow(&collector.handover);
    return callback;
}

void events_hook(void)
{
    static const struct collector_hook hooks[] = {
        COLLECTOR_HOOK(set_on_collection_event, hooked_set_on_collection_event, CALLS_BY_HOST),
        COLLECTOR_HOOK(get_on_collection_event, hooked_get_on_collection_event, CALLS_BY_HOST),
    };
    events.is_attached = false; /* to a collector that has been unloaded */
    collector_hook(hooks, COUNT_OF(hooks));
}

void events_attach(void)
{
    GC_on_collection_event_proc installed = collector.get_on_collection_event();
    if (installed != on_event)
        events.host_callback = installed;
    events.current = (struct collection_payload){0};
    events.announced_ns = events.pause_start_ns = 0;
    events.is_attached = true;
    collector.set_on_collection_event(on_event);
}

void events_detach(void)
{
    if (collector.get_on_collection_event() == on_event)
        collector.set_on_collection_event(events.host_callback);
    events.is_attached = false;
}
