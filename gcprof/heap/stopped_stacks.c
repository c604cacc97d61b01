#include "gcprof/heap/stopped_stacks.h"

#include "runtime/handler/thread.h"
#include "runtime/handler/wait.h"
#include "runtime/process/own_descriptors.h"
#include "runtime/process/tasks.h"

/* A thread says that it has stopped just before it blocks. */
static const uint64_t patience_ns = 50 * NS_PER_MS;

struct round {
    void (*visit)(uintptr_t start, uintptr_t end);
    uintptr_t own_sp;
    bool saw_all;
};

/* One that goes on running is unknown to the collector. */
static bool visit_thread(const struct round *round, const struct thread *thread,
                         uint64_t deadline_ns)
{
    struct registers at = {.sp = round->own_sp};
    enum activity activity = ACTIVITY_BLOCKED;
    while (thread != thread_self &&
           (activity = task_activity(thread->tid, &at)) == ACTIVITY_RUNNING &&
           pause_before(deadline_ns))
        continue;
    if (activity != ACTIVITY_BLOCKED)
        return activity != ACTIVITY_UNKNOWN;
    if (at.sp < thread->bounds.floor || at.sp >= thread->bounds.top)
        return false;
    round->visit(at.sp, thread->bounds.top);
    return true;
}

static void visit_threads(void *argument)
{
    struct round *round = argument;
    uint64_t deadline_ns = monotonic_ns() + patience_ns;
    EACH_THREAD(thread)
        if (!thread->is_gc_marker && thread != thread_self)
            round->saw_all &= visit_thread(round, thread, deadline_ns);
}

bool stopped_stacks_visit(void (*visit)(uintptr_t start, uintptr_t end))
{
    struct round round = {visit, (uintptr_t)__builtin_frame_address(0), true};
    return thread_self && visit_thread(&round, thread_self, 0) &&
           own_descriptors_call(visit_threads, &round) && round.saw_all;
}
