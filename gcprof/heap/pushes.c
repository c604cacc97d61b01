/* Most roots become entries of the mark stack, which nothing pops before the last root is pushed.
 * Others are scanned at once by GC_push_all_eager, which leaves entries for the objects that it
 * finds. So the stack is read before each such call, and after the last root.
 *
 * Clang copies that function too into the callers of 8.0. That shows by the collecting thread's
 * registers, which are scanned at once before the last roots, in every version. */
#include "gcprof/heap/pushes.h"

#include "gcprof/binding/hooking.h"
#include "gcprof/heap/mark_stack.h"
#include "gcprof/heap/stopped_stacks.h"

static THREAD_LOCAL bool is_watching;

static struct {
    struct push_watcher watcher;
    GC_push_other_roots_proc push_other_roots;
    const volatile struct mark_stack *stack;
    uintptr_t searched_data;
    size_t entries_read;
    bool has_met_roots; /* below the first are objects that uncollectable ones point to */
    bool has_seen_eager, is_eager_hidden, saw_all;
} pushes;

static bool was_found_by_scan(struct mark_entry entry)
{
    void *object = (void *)entry.start;
    size_t size;
    return pushes.is_eager_hidden && collector.base(object) == object &&
           collector.is_marked(object) &&
           collector.get_kind_and_size(object, &size) != GC_I_PTRFREE &&
           entry.descriptor + GC_GRANULE_BYTES >= size;
}

static void note_entry(struct mark_entry entry)
{
    bool is_in_heap = collector.base((void *)entry.start);
    pushes.has_met_roots |= !is_in_heap;
    /* An incremental collection has objects from earlier steps anywhere on the stack. */
    if (is_in_heap &&
        (!pushes.has_met_roots || collector.is_incremental_mode() || was_found_by_scan(entry)))
        return;
    if ((entry.descriptor & GC_DS_TAGS) == GC_DS_LENGTH && entry.descriptor)
        pushes.watcher.note(entry.start, entry.start + entry.descriptor, ROOT_RANGE);
}

static size_t entry_count(void)
{
    return pushes.stack ? (size_t)(pushes.stack->top + 1 - pushes.stack->bottom) : 0;
}

static void read_new_entries(void)
{
    if (pushes.searched_data != pushes.watcher.data_start)
        pushes.stack = mark_stack_find(pushes.watcher.data_start, pushes.watcher.data_end);
    pushes.searched_data = pushes.watcher.data_start;
    for (size_t count = entry_count(); pushes.entries_read < count; pushes.entries_read++)
        note_entry(pushes.stack->bottom[pushes.entries_read]);
    pushes.has_met_roots = true;
}

static void note_stack(uintptr_t start, uintptr_t end)
{
    pushes.watcher.note(start, end, ROOT_STACK);
}

static void hooked_push_all_eager(void *bottom, void *top)
{
    if (is_watching) {
        read_new_entries();
        pushes.has_seen_eager = true;
    }
    if (is_watching && bottom < top)
        note_stack((uintptr_t)bottom, (uintptr_t)top);
    collector.push_all_eager(bottom, top);
    if (is_watching)
        pushes.entries_read = entry_count();
}

/* If the mark stack overflows, the collector empties it and pushes the roots again. */
static void push_last_roots(void)
{
    /* Puts the registers where a copy of this stack will have them. */
    __builtin_unwind_init();
    pushes.is_eager_hidden = !pushes.has_seen_eager;
    read_new_entries();
    if (pushes.push_other_roots)
        pushes.push_other_roots();
    read_new_entries();
    /* With interior pointers, the threads' stacks are entries like any other. */
    bool lacks_stacks = pushes.is_eager_hidden && !collector.get_all_interior_pointers();
    pushes.saw_all = pushes.stack && (!lacks_stacks || stopped_stacks_visit(note_stack));
    pushes.entries_read = 0;
    pushes.has_met_roots = pushes.has_seen_eager = false;
}

/* The host's mark procedures call this too, on any of the markers. */
static _Atomic bool sees_marks;

static __attribute__((used)) void note_mark(const void *object, uintptr_t caller)
{
    if (sees_marks)
        pushes.watcher.note((uintptr_t)object, (uintptr_t)object,
                            collector_holds(caller) ? ROOT_COLLECTOR : ROOT_MARKED);
    collector.set_mark_bit(object);
}

CALL_KEEPING_REGISTERS(hooked_set_mark_bit, note_mark, GC_set_mark_bit);

void pushes_attach(void)
{
    static const struct collector_hook hooks[] = {
        COLLECTOR_HOOK(push_all_eager, hooked_push_all_eager, CALLS_BY_ANYONE),
        COLLECTOR_HOOK(set_mark_bit, hooked_set_mark_bit, CALLS_BY_HOST),
    };
    collector_hook(hooks, COUNT_OF(hooks));
}

/* The host never runs while our procedure is in place, so it cannot come to chain to it. */
void pushes_begin_watching(struct push_watcher watcher)
{
    pushes.watcher = watcher;
    pushes.entries_read = 0;
    pushes.has_met_roots = pushes.has_seen_eager = pushes.is_eager_hidden = pushes.saw_all = false;
    /* Ours is left there when a recording ends in the middle of a collection. */
    if (collector.get_push_other_roots() != push_last_roots)
        pushes.push_other_roots = collector.get_push_other_roots();
    collector.set_push_other_roots(push_last_roots);
    sees_marks = is_watching = true;
}

bool pushes_stop_watching(void)
{
    if (is_watching && collector.get_push_other_roots() == push_last_roots)
        collector.set_push_other_roots(pushes.push_other_roots);
    sees_marks = is_watching = false;
    return pushes.saw_all;
}
