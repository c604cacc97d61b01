#include "tools/attach/signal_stacks.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"
#include "tools/attach/helper.h"
#include "tools/attach/seccomp.h"

enum {
    PATIENCE_SECONDS = 5,
    PAUSE_US = 1000,
};

struct round {
    const struct visit *visit;
    pid_t next_tid; /* those below it are done */
    bool is_finished, host_has_stacks;
};

static const struct offered_stack *offer_for(const struct visit *visit, pid_t tid)
{
    long own_tid = task_status_number(tid, "NSpid");
    ARRAY_EACH(offer, &visit->offered_stacks)
        if (offer->tid == own_tid)
            return offer;
    return NULL;
}

/* A stop would make its timeout begin again, and an event loop is not short of stack. */
static bool is_in_event_loop(pid_t tid)
{
    long call = task_system_call(tid);
#ifdef SYS_epoll_wait
    if (call == SYS_epoll_wait)
        return true;
#endif
    return call == SYS_epoll_pwait || call == SYS_epoll_pwait2 || call == SYS_rt_sigtimedwait;
}

static bool install(struct round *round, struct tracee *tracee, const struct offered_stack *offer)
{
    const struct layout *layout = &round->visit->layout;
    stack_t ours = {.ss_sp = (void *)offer->address, .ss_size = offer->size}, current;
    if (!tracee_use_signal_stack(tracee, layout, &current, false))
        return false;
    if (current.ss_flags & SS_DISABLE)
        return tracee_use_signal_stack(tracee, layout, &ours, true);
    round->host_has_stacks |= current.ss_sp != ours.ss_sp;
    return true;
}

/* False when it is to be tried again. */
static bool equip(struct round *round, pid_t tid)
{
    const struct offered_stack *offer = offer_for(round->visit, tid);
    struct tracee tracee;
    struct error error;
    if (!offer || is_in_event_loop(tid) || task_is_amid_write(tid, &(struct last_writer){0}))
        return true;
    if (!tracee_interrupt(&tracee, tid) || !tracee_await_stop(&tracee))
        return false;
    bool ok = !seccomp_allows_visit(&tracee, &error) || install(round, &tracee, offer);
    tracee_release(&tracee);
    tracee_await_sleep(&tracee, monotonic_ns());
    return ok;
}

static int compare_tasks(const void *a, const void *b)
{
    return COMPARE(((const struct task *)a)->tid, ((const struct task *)b)->tid);
}

static bool equip_threads(void *state, struct error *error)
{
    (void)error;
    struct round *round = state;
    task_list tasks = {0};
    target_list_tasks(&round->visit->target, &tasks);
    ARRAY_SORT(&tasks, compare_tasks);
    round->is_finished = true;
    ARRAY_EACH(task, &tasks) {
        if (!round->is_finished || task->tid < round->next_tid)
            continue;
        round->next_tid = task->tid;
        round->is_finished = equip(round, task->tid);
    }
    ARRAY_FREE(&tasks);
    return true;
}

bool signal_stacks_install(struct visit *visit, struct error *error)
{
    struct round round = {.visit = visit, .is_finished = !visit->offered_stacks.count};
    uint64_t progress_ns = monotonic_ns();
    while (!round.is_finished && target_is_same_program(&visit->target)) {
        pid_t stuck = round.next_tid;
        if (!helper_run(equip_threads, &round, sizeof round, error))
            return false;
        if (round.next_tid != stuck)
            progress_ns = monotonic_ns();
        else if (monotonic_ns() - progress_ns > PATIENCE_SECONDS * NS_PER_SECOND)
            return FAIL(error,
                        "its thread %d is stuck in the kernel, or has no stack left; try again, or "
                        "add --hz 0",
                        stuck);
        else
            usleep(PAUSE_US);
    }
    visit_send(visit->link, &(struct visit_message){.type = VISIT_START_CLOCKS,
                                                    .host_has_stacks = round.host_has_stacks});
    return true;
}
