#include "tools/attach/freeze.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/common.h"
#include "tools/attach/helper.h"
#include "tools/attach/moment.h"

enum {
    PATIENCE_SECONDS = 10,
    PAUSE_US = 5000,
};

struct freeze {
    struct visit visit;
    struct last_writer writer;
    bool is_done;
};

typedef ARRAY(struct tracee) tracee_list;

static bool is_listed(const tracee_list *tracees, size_t count, pid_t tid)
{
    for (size_t i = 0; i < count; i++)
        if (tracees->items[i].tid == tid)
            return true;
    return false;
}

/* False when one that is alive would not stop. Only a refusal sets the error. */
static bool stop_new_threads(const struct target *target, tracee_list *tracees, struct error *error)
{
    task_list tasks = {0};
    struct task now;
    size_t known = tracees->count;
    bool ok = target_list_tasks(target, &tasks) && ARRAY_RESERVE(tracees, known + tasks.count);
    ARRAY_EACH(task, &tasks) {
        if (!ok || !task_is_programs(task) || is_listed(tracees, known, task->tid))
            continue;
        if (tracee_interrupt(&tracees->items[tracees->count], task->tid))
            tracees->count++;
        else if (errno != ESRCH && task_read(target->pid, task->tid, &now))
            ok = target_explain_denial(target, task->tid, error);
    }
    ARRAY_FREE(&tasks);
    for (size_t i = known; i < tracees->count; i++)
        if (!tracee_await_stop(&tracees->items[i]))
            ok = ok && !task_read(target->pid, tracees->items[i].tid, &now);
    return ok;
}

/* A thread may start another before its own turn comes. */
static bool stop_all_threads(const struct target *target, tracee_list *tracees, struct error *error)
{
    for (size_t known = SIZE_MAX; known != tracees->count;) {
        known = tracees->count;
        if (!stop_new_threads(target, tracees, error))
            return false;
    }
    return true;
}

/* The collector of a program with one thread has no lock, so the agent's hold on it means nothing.
 * And a handler may be on another stack. */
static bool can_be_copied(const struct layout *layout, const tracee_list *tracees)
{
    ARRAY_EACH(tracee, tracees) {
        if (!tracee->is_stopped || tracee_is_waiting(tracee))
            continue;
        enum moment moment = moment_of(layout, tracee);
        if (moment == MOMENT_IN_COLLECTOR || moment == MOMENT_IN_HANDLER)
            return false;
    }
    return true;
}

static void describe(int link, const struct tracee *tracee)
{
    struct visit_message message = {
        .type = VISIT_THREAD,
        .thread = {.sp = traced_sp(&tracee->registers),
                   .thread_pointer = traced_thread_pointer(&tracee->registers)}};
    char *words = (char *)message.thread.registers;
    memcpy(words, &tracee->registers, sizeof tracee->registers);
    ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRFPREG,
           &(struct iovec){words + sizeof tracee->registers,
                           sizeof message.thread.registers - sizeof tracee->registers});
    visit_send(link, &message);
}

static bool has_writer(struct freeze *freeze)
{
    task_list tasks = {0};
    bool is_found = false;
    target_list_tasks(&freeze->visit.target, &tasks);
    ARRAY_EACH(task, &tasks)
        is_found |= task_is_programs(task) && task_is_amid_write(task->tid, &freeze->writer);
    ARRAY_FREE(&tasks);
    return is_found;
}

/* False when it is no use trying again. */
static bool try_to_copy(void *state, struct error *error)
{
    struct freeze *freeze = state;
    struct visit *visit = &freeze->visit;
    tracee_list tracees = {0};
    if (has_writer(freeze))
        return true;
    visit_send(visit->link, &(struct visit_message){.type = VISIT_LOCK});
    if (!visit_await_answer(visit, error))
        return false;
    *error->message = '\0';
    freeze->is_done = stop_all_threads(&visit->target, &tracees, error) &&
                      can_be_copied(&visit->layout, &tracees);
    ARRAY_EACH(tracee, &tracees)
        if (freeze->is_done && tracee->is_stopped)
            describe(visit->link, tracee);
    visit_send(visit->link,
               &(struct visit_message){.type = freeze->is_done ? VISIT_COPY : VISIT_CANCEL});
    bool ok = freeze->is_done ? visit_await_answer(visit, error) : !*error->message;
    ARRAY_EACH(tracee, &tracees)
        tracee_release(tracee);
    uint64_t released_ns = monotonic_ns();
    ARRAY_EACH(tracee, &tracees)
        tracee_await_sleep(tracee, released_ns);
    ARRAY_FREE(&tracees);
    return ok;
}

bool freeze_for_copy(struct visit *visit, struct error *error)
{
    struct freeze freeze = {.visit = *visit};
    freeze.visit.server = NULL; /* not the helper's to run */
    for (uint64_t start_ns = monotonic_ns();
         monotonic_ns() - start_ns < PATIENCE_SECONDS * NS_PER_SECOND; usleep(PAUSE_US)) {
        if (!helper_run(try_to_copy, &freeze, sizeof freeze, error))
            return false;
        if (freeze.is_done)
            return true;
    }
    return FAIL(error,
                "no safe moment came in %d s: a thread stayed inside the collector, a signal "
                "handler, a write or the kernel; try again later",
                PATIENCE_SECONDS);
}
