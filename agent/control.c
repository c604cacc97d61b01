#include "agent/control.h"

#include <string.h>

#include "agent/recordings.h"
#include "gcprof/heap/snapshot.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/thread.h"
#include "runtime/plugins/handler/walk.h"
#include "statprof/calls/callees.h"
#include "statprof/calls/own_profiler.h"

_Static_assert((int)CONTROL_MAX_THREADS == (int)MAX_CHOSEN_THREADS, "every chosen thread fits");

static struct recording *const recording = &agent.recordings[RECORDING_API];

static bool control_open(const struct control_request *request, struct error *error)
{
    module_map_hide((uintptr_t)__builtin_return_address(0));
    recording->chosen_thread_count = min_u64(request->thread_count, MAX_CHOSEN_THREADS);
    for (size_t i = 0; i < recording->chosen_thread_count; i++)
        recording->chosen_threads[i] = request->threads[i];
    return recording_open(recording, &request->settings, request->recorder, error);
}

static bool control_resume(bool for_thunk, struct error *error)
{
    recording->mutes_starter = for_thunk;
    return recording_resume(recording, error);
}

static void *do_nothing(void *argument)
{
    return argument;
}

static void *control_call(void *(*function)(void *), void *argument, uint64_t root)
{
    if (!thread_self)
        return function(argument);
    struct thread_in_recording *in = &thread_self->in[RECORDING_API];
    plugins_mark_cut(thread_self);
    /* The cut must be in place before the first sample can come. */
    thunk_call(NULL, do_nothing, &in->cut.position);
    in->cut.root = root ? root : FRAME(FRAME_NATIVE, (uintptr_t)function);
    atomic_signal_fence(memory_order_seq_cst);
    in->is_muted = false;
    void *result = thunk_call(argument, function, &in->cut.position);
    in->is_muted = true;
    return result;
}

static void control_pause(void)
{
    if (thread_self)
        thread_self->in[RECORDING_API].is_muted = true;
    recording_pause(recording);
    EACH_THREAD(thread) {
        thread->in[RECORDING_API].is_muted = false;
        thread->in[RECORDING_API].cut = (struct cut){0};
    }
}

static void control_close(void)
{
    control_pause();
    recording_close(recording);
}

static void control_expect_exit(void)
{
    agent.is_exiting = true;
}

const struct agent_control rtprof_agent_control = {
    .version = PACKAGE_VERSION,
    .open = control_open,
    .resume = control_resume,
    .call = control_call,
    .pause = control_pause,
    .close = control_close,
    .expect_exit = control_expect_exit,
    .take_snapshot = heap_take_snapshot,
    .skip_calls = skip_list_set,
    .set_call_profiler = profiler_set,
};
