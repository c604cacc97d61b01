/* Keeps the ranges that the collector pushes while it marks, and says what each is. */
#include "gcprof/heap/roots.h"

#include <link.h>
#include <string.h>

#include "gcprof/binding/hooking.h"
#include "gcprof/heap/pushes.h"
#include "runtime/handler/modules.h"

enum {
    /* Between the top of a stack as the collector knows it and the thread's descriptor. */
    MAX_THREAD_DATA_BYTES = 64 << 10
};

void (*roots_divert_marking)(void *object);

static struct roots *roots;

static struct root_range *add_range(struct root_range range)
{
    size_t index = roots->count++;
    if (index >= MAX_ROOT_RANGES)
        return NULL;
    roots->ranges[index] = range;
    return &roots->ranges[index];
}

/* Marking overwrites the innermost frames of the collecting thread, which hold its registers, with
 * pointers to whatever it marks. Those below ours are dead already. */
static void save_own_stack(struct root_range *range)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (range->end <= here || range->start + PAGE_BYTES - here > 2 * PAGE_BYTES)
        return;
    range->start = max_u64(range->start, here);
    range->kind = ROOT_STACK;
    range->thread = thread_self;
    if (roots->saved_count == MAX_SAVED_STACKS)
        return;
    range->saved = memcpy(roots->saved[roots->saved_count++], (void *)range->start,
                          min_u64(range->end - range->start, SAVED_STACK_BYTES));
}

static void note_push(uintptr_t start, uintptr_t end, enum root_kind guess)
{
    uintptr_t aligned = start == end ? start : round_up(start, sizeof start);
    if (start != end && aligned >= end)
        return;
    struct root_range *range =
        add_range((struct root_range){.start = aligned, .end = end, .kind = guess});
    if (range && start != end)
        save_own_stack(range);
}

static struct GC_ms_entry *hooked_mark_and_push(void *object, struct GC_ms_entry *top,
                                                struct GC_ms_entry *limit, void **source)
{
    if (!roots_divert_marking)
        return collector.mark_and_push(object, top, limit, source);
    roots_divert_marking(object);
    return top;
}

void roots_attach(void)
{
    static const struct collector_hook hook =
        COLLECTOR_HOOK(mark_and_push, hooked_mark_and_push, CALLS_BY_HOST);
    collector_hook(&hook, 1);
    pushes_attach();
}

static int note_segments(struct dl_phdr_info *module, size_t size, void *collectors_module)
{
    const struct code_module *own = collectors_module;
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t start = round_up(module->dlpi_addr + segment->p_vaddr, sizeof(uintptr_t));
        uintptr_t end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        if (start >= own->start && start < own->end) {
            roots->collector_data_start = start;
            roots->collector_data_end = end;
        }
        /* An incremental collection pushes only the roots that have changed. */
        if (roots->gaps && !collector_holds(start) && !module_map_is_hidden(start))
            add_range((struct root_range){.start = start, .end = end, .kind = ROOT_GLOBAL});
    }
    return 0;
}

bool roots_begin_watching(void)
{
    ASSERT_COLLECTOR_LOCKED();
    struct code_module own = {0};
    roots = roots ? roots : agent_map(sizeof *roots);
    if (!roots)
        return false;
    roots->count = roots->saved_count = 0;
    roots->gaps = collector.is_incremental_mode() ? GAP_INCREMENTAL : 0;
    module_map_find(collector_anchor(), &own);
    if (roots->gaps || roots->collector_data_start < own.start ||
        roots->collector_data_start >= own.end)
        dl_iterate_phdr(note_segments, &own);
    roots->is_watching = true;
    return true;
}

void roots_on_event(GC_EventType event)
{
    if (!roots || !roots->is_watching)
        return;
    if (event == GC_EVENT_MARK_START)
        pushes_begin_watching((struct push_watcher){note_push, roots->collector_data_start,
                                                    roots->collector_data_end});
    else if ((event == GC_EVENT_MARK_END || event == GC_EVENT_PRE_START_WORLD) &&
             !pushes_stop_watching() && !roots->gaps)
        roots->gaps = GAP_ROOTS_UNSEEN;
}

void roots_stop_watching(void)
{
    if (roots)
        roots->is_watching = false;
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
    if (roots->count > MAX_ROOT_RANGES) {
        roots->count = MAX_ROOT_RANGES;
        roots->gaps |= GAP_ROOTS_LOST;
    }
    for (size_t i = 0; i < roots->count; i++)
        classify(&roots->ranges[i]);
    return roots;
}
