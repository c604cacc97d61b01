/* Notes every range that the collector pushes while it marks. Where its calls to itself cannot be
 * hooked, writable segments, GC_add_roots ranges and whole stacks stand in for them. */
#include "gcprof/heap/roots.h"

#include <link.h>
#include <string.h>

#include "gcprof/binding/collector.h"
#include "runtime/handler/modules.h"
#include "runtime/hooks/got.h"

enum {
    /* Between the top of a stack as the collector knows it and the thread's descriptor. */
    MAX_THREAD_DATA_BYTES = 64 << 10
};

void (*roots_divert_marking)(void *object);

static struct roots *roots;
static bool sees_pushes;

static struct root_range *add_range(struct root_range range)
{
    size_t index = roots->count++;
    if (index >= MAX_ROOT_RANGES)
        return NULL;
    roots->ranges[index] = range;
    return &roots->ranges[index];
}

/* Marking overwrites the innermost frames of the collecting thread, which hold its registers, with
 * pointers to whatever it marks. */
static void save_own_stack(struct root_range *range)
{
    if (range->start - (uintptr_t)__builtin_frame_address(0) > PAGE_BYTES)
        return;
    range->kind = ROOT_STACK;
    range->thread = thread_self;
    if (roots->saved_count == MAX_SAVED_STACKS)
        return;
    range->saved = memcpy(roots->saved[roots->saved_count++], (void *)range->start,
                          min_u64(range->end - range->start, SAVED_STACK_BYTES));
}

static void note_push(void *bottom, void *top, enum root_kind guess)
{
    uintptr_t start = round_up((uintptr_t)bottom, sizeof(uintptr_t));
    if (!roots || !roots->is_watching || start >= (uintptr_t)top)
        return;
    struct root_range *range =
        add_range((struct root_range){.start = start, .end = (uintptr_t)top, .kind = guess});
    if (range)
        save_own_stack(range);
}

static void hooked_push_all(void *bottom, void *top)
{
    note_push(bottom, top, ROOT_RANGE);
    collector.push_all(bottom, top);
}

static void hooked_push_all_eager(void *bottom, void *top)
{
    note_push(bottom, top, ROOT_STACK);
    collector.push_all_eager(bottom, top);
}

static void hooked_set_mark_bit(const void *object)
{
    if (roots && roots->is_watching) {
        bool is_own = collector_holds((uintptr_t)__builtin_return_address(0));
        add_range((struct root_range){.start = (uintptr_t)object,
                                      .end = (uintptr_t)object,
                                      .kind = is_own ? ROOT_COLLECTOR : ROOT_MARKED});
    }
    collector.set_mark_bit(object);
}

static struct GC_ms_entry *hooked_mark_and_push(void *object, struct GC_ms_entry *top,
                                                struct GC_ms_entry *limit, void **source)
{
    if (!roots_divert_marking)
        return collector.mark_and_push(object, top, limit, source);
    roots_divert_marking(object);
    return top;
}

static void hooked_add_roots(void *low, void *high)
{
    size_t index = roots ? roots->added_count++ : MAX_ADDED_RANGES;
    if (index < MAX_ADDED_RANGES)
        roots->added[index] =
            (struct root_range){.start = round_up((uintptr_t)low, sizeof(uintptr_t)),
                                .end = (uintptr_t)high,
                                .kind = ROOT_RANGE};
    collector.add_roots(low, high);
}

void roots_attach(void)
{
    static const struct hook hooks[] = {
        HOOK(GC_push_all, hooked_push_all),
        HOOK(GC_push_all_eager, hooked_push_all_eager),
        HOOK(GC_set_mark_bit, hooked_set_mark_bit),
        HOOK(GC_mark_and_push, hooked_mark_and_push),
    };
    static const struct hook fallback = HOOK(GC_add_roots, hooked_add_roots);
    sees_pushes = !collector.binds_itself;
    got_add_hooks(hooks, COUNT_OF(hooks));
    if (sees_pushes)
        return;
    roots = roots ? roots : agent_map(sizeof *roots);
    got_add_hooks(&fallback, 1);
}

static int note_segments(struct dl_phdr_info *module, size_t size, void *are_roots)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = round_up(module->dlpi_addr + segment->p_vaddr, sizeof(uintptr_t));
        uintptr_t end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        if (collector_holds(start)) {
            roots->collector_data_start = start;
            roots->collector_data_end = end;
        } else if (are_roots && !module_map_is_hidden(start)) {
            add_range((struct root_range){.start = start, .end = end, .kind = ROOT_GLOBAL});
        }
    }
    return 0;
}

bool roots_begin_watching(void)
{
    ASSERT_COLLECTOR_LOCKED();
    roots = roots ? roots : agent_map(sizeof *roots);
    if (!roots)
        return false;
    roots->count = roots->saved_count = 0;
    /* An incremental collection pushes only the roots that have changed. */
    roots->gaps = (sees_pushes ? 0 : GAP_ROOTS_GUESSED) |
                  (collector.is_incremental_mode() ? GAP_INCREMENTAL : 0);
    if (roots->gaps || !collector_holds(roots->collector_data_start))
        dl_iterate_phdr(note_segments, roots->gaps ? roots : NULL);
    roots->is_watching = true;
    return true;
}

void roots_stop_watching(void)
{
    if (roots)
        roots->is_watching = false;
}

/* Where a stopped thread's stack ends is not known, so all that is mapped of it counts. */
static void add_whole_stacks(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    EACH_THREAD(thread) {
        if (thread->is_gc_marker || !thread->bounds.top)
            continue;
        uintptr_t floor = thread->bounds.floor;
        if (thread == thread_self && here < thread->bounds.top)
            floor = max_u64(floor, here);
        add_range((struct root_range){.start = round_up(floor, sizeof(uintptr_t)),
                                      .end = thread->bounds.top,
                                      .kind = ROOT_STACK,
                                      .thread = thread});
    }
}

static const struct thread *owner_of_stack(const struct root_range *range)
{
    const struct thread *nearest = NULL;
    EACH_THREAD(thread)
        if (thread->bounds.floor <= range->start && range->start < thread->bounds.top &&
            thread->bounds.top < range->end + MAX_THREAD_DATA_BYTES &&
            (!nearest || thread->bounds.top < nearest->bounds.top))
            nearest = thread;
    return nearest;
}

static void classify(struct root_range *range)
{
    struct code_module module;
    if (range->thread || range->start == range->end)
        return;
    if (collector_holds(range->start) || module_map_is_hidden(range->start))
        range->kind = ROOT_COLLECTOR;
    else if (module_map_find(range->start, &module))
        range->kind = ROOT_GLOBAL;
    else if (!collector.base((void *)range->start) && (range->thread = owner_of_stack(range)))
        range->kind = ROOT_STACK;
}

const struct roots *roots_finish(void)
{
    ASSERT_COLLECTOR_LOCKED();
    roots->is_watching = false;
    if (!sees_pushes) {
        add_whole_stacks();
        for (size_t i = 0; i < min_u64(roots->added_count, MAX_ADDED_RANGES); i++)
            add_range(roots->added[i]);
    }
    if (roots->count > MAX_ROOT_RANGES) {
        roots->count = MAX_ROOT_RANGES;
        roots->gaps |= GAP_ROOTS_LOST;
    }
    for (size_t i = 0; i < roots->count; i++)
        classify(&roots->ranges[i]);
    return roots;
}
