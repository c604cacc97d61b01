#include "runtime/plugins/handler/walk.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/handler/sample.h"
#include "runtime/plugins/handler/labels.h"
#include "runtime/plugins/handler/table.h"

bool plugins_step(struct registers *at, struct stack_window *window)
{
    enum {
        FOREIGN_STACK_BYTES = 256
    };
    uintptr_t word;
    if (!plugins[0] || !stack_read(window, at->sp, &word))
        return false;
    /* On a fiber the window grows only as it is read. */
    stack_read(window, at->sp + FOREIGN_STACK_BYTES, &word);
    EACH_PLUGIN(i) {
        struct rtprof_step step = {at->pc, at->sp, at->bp, window->high};
        if (plugins[i]->step && plugins[i]->step(&step) && step.sp > at->sp) {
            *at = (struct registers){.pc = step.pc, .sp = step.sp, .bp = step.bp};
            return true;
        }
    }
    return false;
}

void plugins_mark_cut(struct thread *thread)
{
    struct plugin_thread *state = plugin_thread_of(thread);
    EACH_PLUGIN(i)
        if (plugins[i]->mark_cut)
            state->cut_marks[i] = plugins[i]->mark_cut();
}

void rtprof_cut_at(rtprof_frame root)
{
    struct cut *cut = thread_self ? &thread_self->in[RECORDING_API].cut : NULL;
    if (root && cut && cut->position)
        cut->root = root;
}

void rtprof_walk_label(struct rtprof_walk *walk, const char *key, const char *value)
{
    if (key && *key && value)
        walk->labels = labels_with(walk->labels, key, value);
}

/* glibc keeps the list of robust mutexes at a fixed place in what a pthread_t points to. */
static pthread_t handle_of(const struct thread *thread)
{
    pthread_t own = pthread_self();
    if (thread == thread_self)
        return own;
    uintptr_t own_list, other_list;
    size_t size;
    if (syscall(SYS_get_robust_list, 0, &own_list, &size) != 0 ||
        syscall(SYS_get_robust_list, thread->tid, &other_list, &size) != 0 || !other_list)
        return 0;
    return other_list - (own_list - own);
}

void plugins_before_marking(void)
{
    EACH_PLUGIN(i)
        if (plugins[i]->before_marking)
            EACH_THREAD(thread)
                plugins[i]->before_marking(handle_of(thread), plugin_thread_of(thread)->states[i]);
}

void plugins_after_marking(void)
{
    EACH_PLUGIN(i)
        if (plugins[i]->after_marking)
            plugins[i]->after_marking();
}

/* Leaves out what the plugin got wrong, and frames whose place among the native ones is cut off. */
static size_t count_usable(const struct rtprof_walk *walk, const struct stack *stack)
{
    size_t runner_limit = stack->depth + !(stack->flags & SAMPLE_CAPPED);
    size_t count = 0;
    while (count < min_u64(walk->count, walk->capacity) && walk->runners[count] < runner_limit &&
           (!count || walk->runners[count] >= walk->runners[count - 1]))
        count++;
    return count;
}

/* In place, from the root down. A language's frame takes its runner's position. */
static void weave(const struct rtprof_walk *walk, size_t count, struct stack *stack)
{
    size_t native = stack->depth;
    uintptr_t position = native ? stack->positions[native - 1] : 0;
    stack->depth += (uint32_t)count;
    for (size_t to = stack->depth; to-- > 0;) {
        if (count && walk->runners[count - 1] >= native) {
            stack->frames[to] = walk->frames[--count];
        } else {
            uint64_t frame = stack->frames[--native];
            bool hides = walk->is_plumbing[native] && FRAME_KIND(frame) == FRAME_NATIVE;
            stack->frames[to] = hides ? FRAME(FRAME_PLUMBING, frame) : frame;
            position = stack->positions[native];
        }
        stack->positions[to] = position;
    }
}

/* The native frames beyond a gap would seem to be the callers of those before it. */
static void add_frames(const struct rtprof_walk *walk, uint32_t max_depth, struct stack *stack)
{
    size_t count = count_usable(walk, stack);
    bool lacks_leaf = walk->is_capped && stack->is_root_end;
    bool lacks_root = walk->is_capped && !stack->is_root_end;
    if (count && (lacks_root || walk->has_failed))
        stack->depth = (uint32_t)min_u64(stack->depth, walk->runners[count - 1] + 1);
    weave(walk, count, stack);
    if (count && lacks_leaf)
        stack_drop_leaves(stack, (uint32_t)min_u64(walk->runners[0], stack->depth));
    if (walk->has_failed)
        stack->flags |= SAMPLE_FAILED;
    if (lacks_root || stack->depth > max_depth)
        stack->flags |= SAMPLE_CAPPED;
    stack->depth = (uint32_t)min_u64(stack->depth, max_depth);
}

static bool is_native(uint64_t frame)
{
    return FRAME_KIND(frame) == FRAME_NATIVE || FRAME_KIND(frame) == FRAME_PLUMBING;
}

void plugins_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                      struct stack *stack)
{
    if (!plugins[0])
        return;
    struct plugin_thread *target = plugin_thread_of(sample->thread);
    rtprof_frame *frames = stack->spare;
    uint32_t *runners = (uint32_t *)(frames + max_depth);
    bool is_in_thunk =
        cut->position && cut->position == sample->thread->in[RECORDING_API].cut.position;
    EACH_PLUGIN(i) {
        void (*add)(struct rtprof_walk *) =
            stack->is_root_end ? plugins[i]->walk_root_end : plugins[i]->walk;
        if (!add)
            continue;
        struct rtprof_walk walk = {
            .thread = handle_of(sample->thread),
            .is_own_thread = sample->thread == thread_self,
            .context = sample->registers.context,
            .thread_state = target->states[i],
            .cut_mark = is_in_thunk ? target->cut_marks[i] : 0,
            .root_address = FRAME_KIND(cut->root) == FRAME_CODE ? FRAME_VALUE(cut->root) : 0,
            .native_count = stack->depth,
            .addresses = stack->frames,
            .positions = stack->positions,
            .is_whole = stack_is_whole(stack),
            .is_plumbing = memset(runners + max_depth, 0, stack->depth),
            .capacity = max_depth,
            .frames = frames,
            .runners = runners,
            .fold_from = stack->fold_from,
            .labels = stack->labels};
        add(&walk);
        stack->labels = walk.labels;
        add_frames(&walk, max_depth, stack);
    }
    if (!is_native(cut->root) && stack_is_whole(stack))
        while (stack->depth && is_native(stack->frames[stack->depth - 1]))
            stack->depth--;
}
