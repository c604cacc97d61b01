/* Decides when to take a snapshot, and hands it to the recorders that want it. The collector's lock
 * guards the state here, except what is atomic. */
#include "gcprof/heap/snapshot.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "gcprof/binding/collector.h"
#include "gcprof/heap/exit_check.h"
#include "gcprof/heap/graph.h"
#include "gcprof/heap/process.h"
#include "include/rtprof.h"
#include "protocol/heap_transfer.h"
#include "runtime/handler/send.h"
#include "runtime/handler/wait.h"

enum {
    NOT_WANTED = -1,
    NOT_TAKEN = -1,
};

static const uint64_t marking_patience_ns = 100 * NS_PER_SECOND;

/* What the calling thread is collecting for. */
struct errand {
    bool is_active;
    enum snapshot_cause cause;
    int outcome; /* an errno value, or NOT_TAKEN */
};

static THREAD_LOCAL struct errand errand;
static THREAD_LOCAL bool is_collecting;

static struct {
    bool is_watching;
    _Atomic bool world_is_stopped;
    uint64_t snapshot_bytes; /* marked, at the last snapshot that growth caused */
    uint64_t counted_bytes;  /* marked, when they were last counted */
    uint64_t allocated_when_counted;
    _Atomic uint32_t requests_served[RECORDING_SLOTS];
    _Atomic uint32_t requests_collected_for;
    /* Between the end of marking and the restart of the world. */
    bool is_undelivered;
    int causes[RECORDING_SLOTS];
    int send_failures[RECORDING_SLOTS];
    int failure;
    struct snapshot_message message;
    int graph_fd; /* in a copy of the process that marks for a snapshot; otherwise -1 */
    /* In the ring of a program that began under rt-record, which alone stays mapped for good. */
    const _Atomic uint32_t *_Atomic lasting_requests;
} heap = {.graph_fd = -1};

/* How often `rt-record --snapshot` has asked. */
static uint32_t requests_made(struct recording *recording)
{
    if (!recording_enter(recording))
        return heap.requests_served[recording->slot];
    uint32_t count = recording->ring.header->snapshots_wanted;
    recording_leave(recording);
    return count;
}

/* By this rt-record knows that the process is not idle. */
static void acknowledge_requests(struct recording *recording)
{
    if (!recording_enter(recording))
        return;
    recording->ring.header->snapshots_begun = recording->ring.header->snapshots_wanted;
    recording_leave(recording);
}

static int demand_of(struct recording *recording)
{
    if (!recording_is_wanted(recording))
        return NOT_WANTED;
    if (errand.is_active && (errand.cause == SNAPSHOT_ON_REQUEST || recording->settings.heap))
        return errand.cause;
    if (requests_made(recording) != heap.requests_served[recording->slot])
        return SNAPSHOT_ON_REQUEST;
    return recording->settings.heap ? SNAPSHOT_OF_GROWTH : NOT_WANTED;
}

static void add_size(void *object, size_t size, void *total)
{
    (void)object;
    *(uint64_t *)total += size;
}

/* Counting takes a pass over the marks, so it is spared while too little has been allocated. */
static bool has_grown(void)
{
    uint64_t threshold = heap.snapshot_bytes + heap.snapshot_bytes / 4;
    uint64_t allocated = collector.get_total_bytes();
    if (heap.snapshot_bytes &&
        heap.counted_bytes + excess(allocated, heap.allocated_when_counted) < threshold)
        return false;
    heap.counted_bytes = 0;
    heap.allocated_when_counted = allocated;
    collector.enumerate_reachable_objects_inner(add_size, &heap.counted_bytes);
    return heap.counted_bytes > threshold;
}

static void watch_if_wanted(void)
{
    bool is_wanted = false;
    EACH_RECORDING(recording) {
        acknowledge_requests(recording);
        is_wanted |= demand_of(recording) != NOT_WANTED;
    }
    heap.is_watching = is_wanted && roots_begin_watching();
    if (is_wanted && !heap.is_watching) {
        errand.outcome = ENOMEM;
        agent_warn("A heap snapshot failed: out of memory; free some or raise `ulimit -v`.");
    }
}

/* Returns whether any recording wants a snapshot now. */
static bool choose_causes(void)
{
    bool is_wanted = false;
    EACH_RECORDING(recording) {
        int cause = demand_of(recording);
        heap.causes[recording->slot] =
            cause == SNAPSHOT_OF_GROWTH && !has_grown() ? NOT_WANTED : cause;
        is_wanted |= heap.causes[recording->slot] != NOT_WANTED;
    }
    return is_wanted;
}

/* The recorder takes this and the message in either order. */
static void send_graph(int graph_fd, int hangup_fd)
{
    const int fds[] = {graph_fd, hangup_fd};
    EACH_RECORDING(recording) {
        struct request request = {.type = REQUEST_SNAPSHOT_READY, .values = {heap.message.key}};
        bool ok = heap.causes[recording->slot] == NOT_WANTED ||
                  channel_send(recording->recorder, &request, fds, COUNT_OF(fds), NULL, 0);
        heap.send_failures[recording->slot] = ok ? 0 : errno;
    }
}

static void begin_message(void)
{
    uint64_t now_ns = monotonic_ns();
    heap.message = (struct snapshot_message){.key = mix_bits(now_ns) ^ (uint64_t)agent.pid,
                                             .time_ns = now_ns,
                                             .collection = collector.get_gc_no()};
}

static void take_if_wanted(void)
{
    if (!choose_causes())
        return;
    begin_message();
    heap.failure = snapshot_process_start(roots_finish(), send_graph);
    heap.is_undelivered = true;
}

/* Returns an errno value. A failure is delivered too, for the recorder to report. */
static int deliver_to(struct recording *recording, enum snapshot_cause cause)
{
    /* Growth is noticed again at the next collection. */
    if (cause == SNAPSHOT_OF_GROWTH && heap.failure == EBUSY)
        return 0;
    if (cause == SNAPSHOT_OF_GROWTH)
        heap.snapshot_bytes = heap.counted_bytes;
    else
        heap.requests_served[recording->slot] = requests_made(recording);
    heap.message.cause = cause;
    int failure = heap.failure ? heap.failure : heap.send_failures[recording->slot];
    heap.message.failure = (uint64_t)failure;
    if (!recording_note(recording, MESSAGE_SNAPSHOT,
                        &(struct ring_part){&heap.message, sizeof heap.message}, 1, true))
        return ENOBUFS;
    return failure;
}

static void deliver(void)
{
    heap.is_undelivered = false;
    errand.outcome = 0;
    EACH_RECORDING(recording) {
        int cause = heap.causes[recording->slot];
        int failure = cause == NOT_WANTED ? 0 : deliver_to(recording, (enum snapshot_cause)cause);
        errand.outcome = failure ? failure : errand.outcome;
    }
}

bool heap_copy_if_asked(void)
{
    bool is_wanted = false;
    /* A collector without a lock may be at work, and will then do it. */
    if (heap.is_watching || heap.is_undelivered)
        return false;
    EACH_RECORDING(recording) {
        acknowledge_requests(recording);
        bool has_asked = demand_of(recording) == SNAPSHOT_ON_REQUEST;
        heap.causes[recording->slot] = has_asked ? SNAPSHOT_ON_REQUEST : NOT_WANTED;
        is_wanted |= has_asked;
    }
    if (!is_wanted)
        return false;
    begin_message();
    heap.failure = snapshot_process_fork(send_graph, &heap.graph_fd);
    if (heap.graph_fd < 0)
        deliver();
    return heap.graph_fd >= 0;
}

static void write_graph(void *roots)
{
    graph_write(roots, heap.graph_fd);
}

static void on_event_in_copy(GC_EventType event)
{
    char *stack = event == GC_EVENT_MARK_END ? agent_map(CHILD_STACK_BYTES) : NULL;
    if (stack)
        call_on_stack((void *)roots_finish(), write_graph, stack + CHILD_STACK_BYTES);
    if (event == GC_EVENT_MARK_END || (event == GC_EVENT_PRE_STOP_WORLD && !roots_begin_watching()))
        _exit(1);
}

void heap_await_running_world(void)
{
    WAIT_WHILE(heap.world_is_stopped, marking_patience_ns)
        pause_briefly(NS_PER_MS / 4);
}

void heap_on_event(GC_EventType event)
{
    if (event == GC_EVENT_PRE_STOP_WORLD || event == GC_EVENT_POST_STOP_WORLD ||
        event == GC_EVENT_MARK_END || event == GC_EVENT_POST_START_WORLD)
        heap.world_is_stopped = event != GC_EVENT_POST_START_WORLD;
    if (heap.graph_fd >= 0) {
        on_event_in_copy(event);
    } else if (event == GC_EVENT_PRE_STOP_WORLD) {
        is_collecting = true;
        snapshot_processes_reap();
        watch_if_wanted();
    } else if (event == GC_EVENT_MARK_END && heap.is_watching) {
        take_if_wanted();
    } else if (event == GC_EVENT_POST_START_WORLD) {
        is_collecting = heap.is_watching = false;
        roots_stop_watching();
        if (heap.is_undelivered)
            deliver();
    }
}

/* Collecting from a thread that the collector does not know aborts the program. */
static bool may_collect(void)
{
    return collector.is_found && collector.is_init_called() && !is_collecting &&
           collector.thread_is_registered();
}

/* A server may not collect for hours, so a request is met at its next allocation. */
void heap_before_allocating(void)
{
    const _Atomic uint32_t *requests = heap.lasting_requests;
    if (!requests || !recording_accepts(&agent.recordings[RECORDING_OUTER]))
        return;
    uint32_t made = *requests;
    if (made == heap.requests_served[RECORDING_OUTER] || made == heap.requests_collected_for ||
        !may_collect() || atomic_exchange(&heap.requests_collected_for, made) == made)
        return;
    int saved = errno;
    collector.gcollect();
    errno = saved;
}

static int collect_for(enum snapshot_cause cause)
{
    errand = (struct errand){true, cause, NOT_TAKEN};
    collector.gcollect();
    errand.is_active = false;
    return errand.outcome;
}

int heap_take_snapshot(struct error *error)
{
    const char *obstacle = NULL;
    int outcome = NOT_TAKEN;
    if (!recording_is_wanted(&agent.recordings[RECORDING_OUTER]) &&
        !recording_is_wanted(&agent.recordings[RECORDING_API]))
        obstacle = "nothing is recording; call rtprof_start first, or run under rt-record";
    else if (!may_collect())
        obstacle = "the collector does not know this thread; call GC_INIT, and register the thread";
    else if ((outcome = collect_for(SNAPSHOT_ON_REQUEST)) == NOT_TAKEN)
        obstacle = "the collector did not collect; call GC_enable first";
    else if (outcome == EBUSY)
        obstacle = "earlier ones are still being written; try again later";
    if (!obstacle && !outcome)
        return RTPROF_OK;
    error_format(error, "cannot take a heap snapshot: %s",
                 obstacle ? obstacle : strerrordesc_np(outcome));
    return obstacle ? RTPROF_ERROR_STATE : RTPROF_ERROR_SYSTEM;
}

static void collect_at_exit(void)
{
    struct recording *outer = &agent.recordings[RECORDING_OUTER];
    if (!recording_is_wanted(outer) || !outer->settings.collect_at_exit || !collector.is_found ||
        !collector.is_init_called())
        return;
    const char *obstacle = exit_obstacle();
    if (obstacle) {
        agent_warn(obstacle);
        return;
    }
    GC_word before = collector.get_gc_no();
    if (may_collect()) {
        /* Unprofiled, the finalizers of what dies here would never run. */
        collector.set_finalizer_notifier(NULL);
        collector.set_finalize_on_demand(1);
        collect_for(SNAPSHOT_AT_EXIT);
    }
    if (collector.get_gc_no() == before)
        agent_warn(NO_COLLECTION_AT_EXIT(
            "the collector was disabled, or did not know the exiting thread"));
}

static void modules_changed(void)
{
    if (collector.is_found)
        roots_attach();
}

static void start(struct recording *recording)
{
    if (recording->settings.heap)
        heap.snapshot_bytes = 0;
    heap.requests_served[recording->slot] = requests_made(recording);
    if (recording->slot == RECORDING_OUTER)
        heap.lasting_requests =
            recording->settings.attached ? NULL : &recording->ring.header->snapshots_wanted;
}

/* The last recording may have stopped in the middle of a collection. */
static void attach(void)
{
    heap.world_is_stopped = heap.is_watching = heap.is_undelivered = false;
    roots_stop_watching();
}

static void forked(void)
{
    snapshot_processes_forget();
    heap.requests_collected_for = 0;
    heap.lasting_requests = NULL;
}

const struct probe heap_probe = {.attach = attach,
                                 .modules_changed = modules_changed,
                                 .detach = snapshot_processes_reap,
                                 .start = start,
                                 .forked = forked,
                                 .exiting = collect_at_exit};
