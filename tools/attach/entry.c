#include "tools/attach/entry.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "symbols/file_access.h"
#include "tools/attach/helper.h"
#include "tools/attach/moment.h"
#include "tools/attach/plan.h"
#include "tools/attach/seccomp.h"

enum {
    PATIENCE_SECONDS = 10,
    THREADS_A_TURN = 8,
    PAUSE_US = 1000,
    MAX_ERRNO = 4095,
};

/* For a program that is starting, and has no C library yet. */
static const uint64_t start_patience_ns = 500 * NS_PER_MS;

struct entry {
    const struct target *target;
    const struct layout *layout;
    const struct cargo *cargo;
    size_t next_thread;
    uint64_t area; /* from a try that a signal cut short, or 0 */
    enum moment last_moment;
    struct last_writer writer;
    bool has_entered;
};

static bool call_kernel(struct entry *entry, struct tracee *tracee, long number, uint64_t address,
                        uint64_t *result)
{
    const struct step call = {CALL(entry->layout->libc.at_syscall, (uint64_t)number, address,
                                   plan_area_bytes(entry->cargo), PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX)};
    return tracee_call(tracee, entry->layout, &call, result);
}

/* In these functions, false means that it is no use trying again. */
static bool launch(struct entry *entry, struct tracee *tracee, struct error *error)
{
    struct step call;
    uint64_t result;
    if (!target_write(entry->target, entry->layout->code, injected_code,
                      (size_t)(injected_code_end - injected_code)))
        return !target_is_same_program(entry->target) ||
               FAIL(error, "the kernel lets nobody write to its code, not even a debugger; start "
                           "the program under rt-record");
    if (!entry->area && !call_kernel(entry, tracee, SYS_mmap, 0, &entry->area))
        return true;
    if (entry->area == (uint64_t)MAP_FAILED)
        return FAIL(error, "it has no memory to spare; raise its `ulimit -v`");
    if (!plan_write(entry->target, entry->layout, entry->cargo, tracee, entry->area, &call) ||
        !tracee_call(tracee, entry->layout, &call, &result))
        return true;
    int failure = (int)result;
    entry->has_entered = failure <= 0;
    if (entry->has_entered)
        return true;
    call_kernel(entry, tracee, SYS_munmap, entry->area, &result);
    return FAIL(error, "it cannot start a thread: %s; raise its `ulimit -u` or `ulimit -v`",
                strerror(failure));
}

static bool try_thread(struct entry *entry, pid_t tid, struct error *error)
{
    struct tracee tracee;
    struct task task;
    if (task_is_amid_write(tid, &entry->writer)) {
        entry->last_moment = MOMENT_IN_WRITE;
        return true;
    }
    if (!tracee_interrupt(&tracee, tid))
        return errno == ESRCH || !task_read(entry->target->pid, tid, &task) ||
               target_explain_denial(entry->target, tid, error);
    if (!tracee_await_stop(&tracee))
        return true;
    bool ok = seccomp_allows_visit(&tracee, error);
    if (ok && (entry->last_moment = moment_of(entry->layout, &tracee)) == MOMENT_SAFE)
        ok = launch(entry, &tracee, error);
    if (!*entry->cargo->order.recorder)
        tracee_drop_samples(&tracee);
    tracee_release(&tracee);
    return ok;
}

static bool try_some_threads(void *state, struct error *error)
{
    struct entry *entry = state;
    task_list tasks = {0};
    bool ok = true;
    target_list_tasks(entry->target, &tasks);
    for (size_t i = 0; ok && !entry->has_entered && i < min_u64(tasks.count, THREADS_A_TURN); i++) {
        const struct task *task = &tasks.items[entry->next_thread++ % tasks.count];
        /* One that we let go of only by ending would stay stopped once it woke. */
        if (task_is_programs(task) && task->state != 'D')
            ok = try_thread(entry, task->tid, error);
    }
    ARRAY_FREE(&tasks);
    return ok;
}

bool entry_survey(struct target *target, struct layout *layout, struct error *error)
{
    for (uint64_t start_ns = monotonic_ns();; usleep(PAUSE_US)) {
        layout_free(layout);
        if (!target_open(target, error))
            return false;
        file_access_limit_to(target->tid);
        if (layout_read(layout, target, error))
            return moment_prepare(layout, target) ||
                   FAIL(error, "its stacks cannot be read: %s", dwfl_errmsg(-1));
        bool may_be_starting = layout_is_stale(layout, target) || !layout->zones.count ||
                               (layout->has_interpreter && !layout->has_libc);
        if (!may_be_starting || monotonic_ns() - start_ns > start_patience_ns)
            return false;
    }
}

bool entry_make(struct target *target, struct layout *layout, const struct cargo *cargo,
                struct error *error)
{
    struct entry entry = {.target = target, .layout = layout, .cargo = cargo};
    if (close_range(~0U, ~0U, 0) != 0)
        return FAIL(error, "close_range is missing or refused; use Linux 5.9 or later");
    for (uint64_t start_ns = monotonic_ns();
         monotonic_ns() - start_ns < PATIENCE_SECONDS * NS_PER_SECOND; usleep(PAUSE_US)) {
        if (!target_is_same_program(target))
            entry.area = 0;
        if ((layout_is_stale(layout, target) && !entry_survey(target, layout, error)) ||
            !helper_run(try_some_threads, &entry, sizeof entry, error))
            return false;
        if (entry.has_entered)
            return true;
    }
    return FAIL(error, "no safe moment came in %d s: it stayed %s; try again later",
                PATIENCE_SECONDS, moment_words(entry.last_moment));
}
