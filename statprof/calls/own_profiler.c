#include "statprof/calls/own_profiler.h"

#include <errno.h>

#include "runtime/handler/wait.h"
#include "runtime/lock.h"
#include "statprof/calls/state.h"

static const uint64_t patience_ns = 2 * NS_PER_SECOND;

static struct rtprof_call_profiler profiler;
static _Atomic uint32_t profiler_epoch; /* 0 when there is none */
static _Atomic uint32_t threads_inside;
static pthread_key_t end_key;
static bool is_prepared;

static THREAD_LOCAL struct {
    struct shadow_stack stack;
    uint32_t epoch;
    uintptr_t busy_sp;
} self;

static void free_stack(void *unused)
{
    (void)unused;
    self.epoch = 0;
    region_free(&self.stack.memory);
}

static void forget_other_threads(void)
{
    threads_inside = self.busy_sp != 0;
}

static const struct rtprof_callee *callee_of(const struct call_frame *frame,
                                             struct rtprof_callee *native)
{
    *native = (struct rtprof_callee){.file = "", .address = (const void *)frame->function};
    return frame_is_native(frame) ? native : (const struct rtprof_callee *)frame->function;
}

/* The profiler may stop itself in any of its functions. */
static void deliver(const struct call_event *event)
{
    struct rtprof_callee native;
    struct closing closing = shadow_stack_closing(&self.stack, event);
    while (self.stack.top > closing.top && self.epoch == profiler_epoch) {
        const struct call_frame *frame = self.stack.top--;
        const struct rtprof_callee *callee = callee_of(frame, &native);
        if (callee && profiler.leave)
            profiler.leave(callee, frame > closing.last_reported, profiler.state);
    }
    if (!event_is_entry(event) || self.epoch != profiler_epoch)
        return;
    const struct call_frame *frame = shadow_stack_push(&self.stack, event);
    if (frame && frame->function && profiler.enter)
        profiler.enter(callee_of(frame, &native), profiler.state);
}

void profiler_tell(struct call_event event)
{
    if (self.busy_sp && event_is_nested(event.sp, self.busy_sp))
        return;
    int saved = errno;
    if (!self.busy_sp)
        threads_inside++;
    self.busy_sp = event.sp;
    uint32_t epoch = profiler_epoch;
    if (epoch && epoch != self.epoch) {
        pthread_setspecific(end_key, &self);
        self.epoch = shadow_stack_reset(&self.stack) ? epoch : 0;
    }
    if (epoch && epoch == self.epoch)
        deliver(&event);
    self.busy_sp = 0;
    threads_inside--;
    errno = saved;
}

static int install(const struct rtprof_call_profiler *chosen)
{
    static uint32_t epochs;
    if (!is_prepared && (pthread_key_create(&end_key, free_stack) != 0 ||
                         pthread_atfork(NULL, NULL, forget_other_threads) != 0))
        return RTPROF_ERROR_SYSTEM;
    is_prepared = true;
    profiler = *chosen;
    agent.kept_for_host = chosen->state; /* it may be an object of the collector */
    profiler_epoch = ++epochs;
    call_listeners |= LISTENER_PROFILER;
    invalidate_shortcuts();
    return RTPROF_OK;
}

static void remove_profiler(void)
{
    call_listeners &= ~(unsigned)LISTENER_PROFILER;
    profiler_epoch = 0;
}

int profiler_set(const struct rtprof_call_profiler *chosen)
{
    if (!agent_lock())
        return RTPROF_ERROR_SYSTEM;
    bool is_installed = profiler_epoch != 0;
    int status = RTPROF_OK;
    if (is_installed == (chosen != NULL))
        status = RTPROF_ERROR_STATE;
    else if (chosen)
        status = install(chosen);
    else
        remove_profiler();
    agent_unlock();
    if (status == RTPROF_OK && !chosen)
        WAIT_WHILE(threads_inside > (self.busy_sp != 0), patience_ns)
            continue;
    return status;
}
