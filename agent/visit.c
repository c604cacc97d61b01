#include "agent/visit.h"

#include <dlfcn.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/recordings.h"
#include "agent/visit_snapshot.h"
#include "gcprof/heap/copy.h"
#include "gcprof/heap/process.h"
#include "runtime/handler/wait.h"
#include "runtime/hooks/carried.h"
#include "runtime/hooks/decoder_load.h"
#include "runtime/hooks/got.h"
#include "runtime/lock.h"
#include "runtime/plugins/load.h"
#include "runtime/process/handler/dispatch.h"
#include "runtime/process/handler/signal_stack.h"
#include "runtime/process/tasks.h"
#include "statprof/cpu/handler/perf_wishes.h"
#include "statprof/cpu/probe.h"

enum {
    LOOK_MS = 100
};

/* For the signals of a killed recorder's perf events, whose descriptors the kernel is closing. */
static const uint64_t settling_ns = 20 * NS_PER_MS;
/* For a visitor whose rt-record was killed just before this one came. */
static const uint64_t leaving_patience_ns = 5 * NS_PER_SECOND;

static struct recording *const outer = &agent.recordings[RECORDING_OUTER];
static THREAD_LOCAL size_t program_threads;

static void answer(int link, const char *problem)
{
    struct visit_message message = {.type = VISIT_ANSWER};
    snprintf(message.text, sizeof message.text, "%s", problem);
    visit_send(link, &message);
}

/* The process's own libraries come first. The loader finds the copies by their names afterwards. */
static bool load_decoder(struct error *error)
{
    char path[PATH_MAX];
    if (decoder_load(error))
        return true;
    EACH_CARRIED_FILE(file)
        if (file->kind == CARRIED_UNWINDER && !dlopen(file->name, RTLD_NOW))
            dlopen(carried_path(file, path), RTLD_NOW);
    return decoder_load(error);
}

/* Of a program that began under an rt-record which has since finished or been killed. Its ring is
 * read without a count of users, so the memory is given back but the addresses stay. */
static void end_earlier_recording(void)
{
    const struct ring *ring = &outer->ring;
    if (!outer->serial)
        return;
    outer->recorder_is_gone = true;
    recording_pause(outer);
    outer->serial = 0;
    (void)mmap(ring->header, RING_HEADER_BYTES + ring->capacity, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static bool start_recording(const struct visit_order *order, struct error *error)
{
    struct settings settings;
    if (!settings_parse(order->settings, &settings))
        return FAIL(error, "it holds the agent of another build of rtprof for good; use that one");
    if (!load_decoder(error))
        return false;
    end_earlier_recording();
    /* An earlier visit may have left in the middle of a collection. */
    EACH_THREAD(thread)
        thread->gc_phase = 0;
    outer->recorder_is_gone = false;
    outer->skipped_calls = order->skipped_calls;
    return recording_open(outer, &settings, order->recorder, error) &&
           recording_resume(outer, error);
}

static void offer_stacks(int link)
{
    EACH_THREAD(thread) {
        const struct offered_stack stack = {
            thread->tid, (uintptr_t)thread_memory(thread)->signal_stack, SIGNAL_STACK_BYTES};
        if (signal_stack_is_offered && !thread->is_gc_marker && !thread->start.root)
            visit_send(link, &(struct visit_message){.type = VISIT_OFFER_STACK, .stack = stack});
    }
}

static void run_clocks(bool run)
{
    if (!agent_lock())
        return;
    clocks_set_running(run);
    agent_unlock();
}

static bool begin(const struct visit_order *order, bool *records, struct error *error)
{
    if (strcmp(order->version, PACKAGE_VERSION) != 0)
        return FAIL(error, "it holds the agent of " PACKAGE_STRING " for good; use that release");
    WAIT_WHILE(*order->recorder && !(*records = !atomic_exchange(&agent.is_attached, true)),
               leaving_patience_ns)
        continue;
    if (*order->recorder && !*records)
        return FAIL(error, "it is being recorded already; end that rt-record first");
    if (!recordings_prepare(error))
        return false;
    carried_order = order;
    forks_hold();
    bool ok = (!*records || start_recording(order, error)) &&
              (!order->takes_snapshot || heap_copy_prepare(error));
    forks_allow();
    return ok;
}

static void count_thread(pid_t tid, const char name[TASK_NAME_SIZE])
{
    program_threads += tid != agent.pid && strcmp(name, HIDDEN_THREAD_NAME) != 0;
}

/* Our threads must not keep a process alive whose own have all ended. That link goes with the
 * first of them. */
static bool program_goes_on(void)
{
    program_threads = 0;
    return readlink("/proc/self/exe", &(char){0}, 1) > 0 || !tasks_visit(count_thread, false) ||
           program_threads;
}

/* The program's own threads cannot load a plugin that we carry. */
static void follow_loader(uint64_t *changes_seen)
{
    forks_hold();
    uint64_t changes = got_loader_changes();
    if (changes != *changes_seen)
        plugins_load();
    *changes_seen = changes;
    forks_allow();
}

/* Returns whether rt-record has gone without a word. */
static bool serve(int link, bool records)
{
    uint64_t changes_seen = 0;
    while (!agent_is_retired() && program_goes_on()) {
        struct visit_message message;
        if (poll(&(struct pollfd){link, POLLIN, 0}, 1, LOOK_MS) <= 0) {
            if (records)
                follow_loader(&changes_seen);
        } else if (recv(link, &message, sizeof message, 0) != sizeof message) {
            return true;
        } else if (message.type == VISIT_START_CLOCKS && records) {
            if (message.host_has_stacks)
                dispatch_leave_stacks_to_host();
            run_clocks(true);
        } else if (message.type == VISIT_LOCK) {
            const char *problem = visit_snapshot_take(link);
            if (problem)
                answer(link, problem);
        } else if (message.type == VISIT_LEAVE) {
            break;
        }
    }
    return false;
}

/* The handler can go only when the recorder's perf events have, and it may be killed right now. */
static void stop_recording(int link, bool is_abandoned)
{
    run_clocks(false);
    /* While an exec is still hooked, and so waits for them too. */
    if (!agent_is_retired())
        snapshot_processes_await(is_abandoned);
    outer->recorder_is_gone = is_abandoned || (outer->serial && !perf_wishes_await(outer) &&
                                               poll(&(struct pollfd){link, POLLIN, 0}, 1, 0) > 0);
    if (outer->recorder_is_gone)
        pause_briefly(settling_ns);
    forks_hold();
    recording_close(outer);
    forks_allow();
    outer->skipped_calls = NULL;
}

void rtprof_agent_visit(const struct visit_order *order)
{
    struct error error;
    bool records = false, is_abandoned = false;
    int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (!channel_connect(link, order->link))
        return;
    thread_has_ended = true; /* so that no recording adopts it */
    agent.visitors++;
    bool ok = begin(order, &records, &error);
    if (ok && records)
        offer_stacks(link);
    /* A tick that hit a sleeping thread as it is stopped would end its sleep. */
    if (ok && !records)
        run_clocks(false);
    answer(link, ok ? "" : error.message);
    if (ok)
        is_abandoned = serve(link, records);
    if (ok && !records)
        run_clocks(true);
    if (records && outer->settings.attached)
        stop_recording(link, is_abandoned);
    /* Nobody else would clear them away. */
    if (!agent_is_retired() && (records || order->takes_snapshot))
        snapshot_processes_await(records && is_abandoned);
    if (records)
        agent.is_attached = false;
    agent.visitors--;
}
