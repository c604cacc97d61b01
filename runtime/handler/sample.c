#include "runtime/handler/sample.h"

#include <sched.h>
#include <string.h>
#include <sys/auxv.h>

#include "runtime/handler/fold.h"
#include "runtime/handler/probe.h"
#include "runtime/handler/send.h"
#include "runtime/handler/unwind/root_end.h"

bool sample_is_wanted(const struct recording *recording, const struct thread *thread)
{
    const struct thread_in_recording *in = &thread->in[recording->slot];
    return recording_accepts(recording) && in->is_started && !in->is_muted;
}

/* Keeps the cached unwinder honest: counts the stacks on which libunwind alone disagrees. */
static void compare_unwinders(struct recording *recording, const struct unwind_request *request,
                              struct stack *stack)
{
    struct stack reference = {.frames = stack->spare};
    reference.positions = reference.frames + request->max_depth + MAX_HIDDEN_FRAMES;
    if (!recording_enter(recording))
        return;
    unwind_with_libunwind(request, &reference);
    recording_count(recording, COUNTER_STACKS_COMPARED, 1);
    if (reference.depth != stack->depth ||
        memcmp(reference.frames, stack->frames, stack->depth * sizeof *stack->frames) != 0)
        recording_count(recording, COUNTER_STACKS_DIFFERENT, 1);
    recording_leave(recording);
}

/* A thread that we did not see begin has no cut, and ends in libc's clone and start_thread. */
static void drop_thread_startup(const struct thread *thread, struct stack *stack)
{
    enum {
        STARTUP_FRAMES = 2
    };
    if (thread->tid == agent.pid || !stack_is_whole(stack) || stack->depth <= STARTUP_FRAMES)
        return;
    struct rule outermost = unwind_rule_for(stack->frames[stack->depth - 1]);
    if (outermost.kind == RULE_ROOT)
        stack->depth -= STARTUP_FRAMES;
}

/* The signal was held back during the fork, and has come in our handler after it. */
static void drop_fork_handlers(const struct thread *thread, struct stack *stack)
{
    uint32_t count = 0;
    while (count + 1 < stack->depth && stack->positions[count] <= thread->fork_top)
        count++;
    stack_drop_leaves(stack, count);
    stack->flags &= ~(uint32_t)SAMPLE_IN_PROFILER;
}

static void unwind_as_set(struct recording *recording, const struct unwind_request *request,
                          struct stack *stack)
{
    if (recording->settings.unwinder == UNWINDER_LIBUNWIND)
        unwind_with_libunwind(request, stack);
    else
        unwind_cached(request, stack);
    if (recording->settings.unwinder == UNWINDER_COMPARE)
        compare_unwinders(recording, request, stack);
}

static void decorate(const struct sample *sample, uint32_t capacity, struct cut *cut,
                     struct stack *stack)
{
    stack->labels = sample->thread->labels;
    if (!cut->position)
        drop_thread_startup(sample->thread, stack);
    for (size_t i = 0; probe_decorators[i]; i++)
        probe_decorators[i](sample, capacity, cut, stack);
}

/* The walk has stopped at its limit. Adds a marker, and then whatever can be found of the outermost
 * frames. */
static void add_root_end(const struct sample *sample, struct unwind_request request,
                         struct cut *cut, struct stack *stack)
{
    uintptr_t reached = stack->depth ? stack->positions[stack->depth - 1] : 0;
    stack_shorten(stack, stack->fold_from, request.max_depth);
    stack->frames[stack->depth++] = FRAME(FRAME_MARKER, MARKER_TRUNCATED);
    struct stack end = {.frames = stack->frames + stack->depth,
                        .positions = stack->positions,
                        .spare = stack->spare,
                        .fold_from = stack->fold_from,
                        .is_root_end = true};
    request.max_depth /= 4;
    unwind_root_end(&request, &end);
    if (stack_is_whole(&end))
        decorate(sample, request.max_depth, cut, &end);
    if (!stack_is_whole(&end))
        return;
    uint32_t repeated = 0;
    while (repeated < end.depth && end.positions[repeated] < reached)
        repeated++;
    stack_drop_leaves(&end, repeated);
    stack->depth += end.depth;
}

uint64_t sample_capture(struct recording *recording, const struct sample *sample,
                        struct stack *stack)
{
    struct thread *thread = sample->thread;
    struct workspace *workspace = &thread_memory(thread_self)->workspaces[sample->in_handler];
    struct cut cut = thread->in[recording->slot].cut;
    if (!cut.position)
        cut = thread->start;
    struct unwind_request request = {.start = sample->registers,
                                     .bounds = sample->copy ? sample->copy : &thread->bounds,
                                     .cut = cut.position,
                                     .own_work_top = thread->own_work_top};
    do {
        request.max_depth = workspace_open(workspace, stack);
        stack->fold_from = (uint32_t)recording->settings.max_depth;
        /* Where every allocation is a sample, nothing has left the processor's cache. */
        if (!sample->may_wait)
            unwind_prefetch(stack);
        unwind_as_set(recording, &request, stack);
        if (thread->fork_top)
            drop_fork_handlers(thread, stack);
        decorate(sample, request.max_depth, &cut, stack);
    } while (stack->flags & SAMPLE_CAPPED && workspace_grow(workspace, sample->is_nested));
    if (stack->flags & SAMPLE_CAPPED)
        add_root_end(sample, request, &cut, stack);
    stack_shorten(stack, stack->fold_from, request.max_depth);
    workspace->last_depth = stack->depth;
    if (!cut.position && thread->tid == agent.pid && lacks_root_end(stack->frames, stack->depth))
        return FRAME(FRAME_NATIVE, getauxval(AT_ENTRY));
    return cut.root;
}

/* Needs the recording entered. */
static bool write_sample(struct recording *recording, const struct sample *sample,
                         const struct stack *stack, uint64_t root)
{
    struct thread *thread = sample->helper ? sample->helper : sample->thread;
    if (thread->in[recording->slot].named_in != recording->serial)
        thread_send_name(recording, thread);
    int cpu = thread == thread_self ? sched_getcpu() : -1;
    struct sample_head head = {.time_ns = sample->time_ns ? sample->time_ns : monotonic_ns(),
                               .root = root,
                               .thread = (uint32_t)thread->tid,
                               .labels = stack->labels,
                               .object_type = sample->object_type,
                               .depth = stack->depth,
                               .cpu = cpu < 0 ? UNKNOWN_CPU : (uint32_t)cpu,
                               .flags = sample->flags | stack->flags | thread->gc_phase};
    const struct ring_part parts[] = {{&head, sizeof head},
                                      {stack->frames, stack->depth * sizeof *stack->frames},
                                      sample->payload};
    recording_count(recording, COUNTER_ATTEMPTED, 1);
    bool sent = recording_send(recording, sample->is_essential ? RING_ESSENTIAL : RING_SAMPLE,
                               sample->type, parts, COUNT_OF(parts), sample->may_wait);
    if (!sent) {
        recording_count(recording, COUNTER_LOST, 1);
        recording_count(recording, sample->loss_counter, sample->weight);
    }
    return sent;
}

bool sample_send(struct recording *recording, const struct sample *sample,
                 const struct stack *stack, uint64_t root)
{
    if (!recording_enter(recording))
        return false;
    bool sent = write_sample(recording, sample, stack, root);
    recording_leave(recording);
    return sent;
}

bool sample_record(struct recording *recording, const struct sample *sample)
{
    if (!sample_is_wanted(recording, sample->thread) || !recording_enter(recording))
        return false;
    struct stack stack;
    uint64_t root = sample_capture(recording, sample, &stack);
    bool sent = write_sample(recording, sample, &stack, root);
    recording_leave(recording);
    return sent;
}

bool sample_record_above(struct recording *recording, struct sample *sample, const void *frame)
{
    struct thread *thread = sample->thread;
    bool was_sampling = thread->is_sampling;
    REGISTERS_TO_UNWIND_FROM(sample->registers, frame);
    sample->is_nested = was_sampling;
    thread->is_sampling = true;
    uintptr_t outer_work = own_work_begin((uintptr_t)frame);
    bool sent = sample_record(recording, sample);
    own_work_end(outer_work);
    thread->is_sampling = was_sampling;
    return sent;
}

bool sample_record_marker(struct recording *recording, const struct sample *sample,
                          enum frame_marker marker)
{
    uint64_t frame = FRAME(FRAME_MARKER, marker);
    struct stack stack = {.frames = &frame, .depth = 1, .labels = sample->thread->labels};
    return sample_send(recording, sample, &stack, 0);
}
