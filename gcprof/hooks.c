/* Hooks on allocation. Normally only the slow paths are hooked, so an ordinary allocation costs
 * nothing. A hook keeps no state across the call, because finalizers run inside it and may allocate
 * or never return. */
#include "gcprof/hooks.h"

#include "gcprof/collector.h"
#include "gcprof/exact_bytes.h"
#include "gcprof/live_set.h"
#include "runtime/hooks/got.h"
#include "runtime/thread.h"

static struct thread *before_allocating(void)
{
    struct thread *thread = sampler_prepare_thread();
    call_bytes_expect();
    if (thread)
        thread->sampler.last_object = 0;
    return thread;
}

static void *after_allocating(struct thread *thread, void *object)
{
    call_bytes_note(object);
    if (!thread || !object)
        return object;
    struct allocation_sampler *sampler = &thread->sampler;
    /* By its base, because GC_memalign returns a pointer into the object. */
    if (sampler->last_object && sampler->last_object == (uintptr_t)collector.base(object))
        return object;
    sampler->last_object = (uintptr_t)object;
    size_t size = collector.size(object);
    if (sampler->gap_bytes >= size) {
        sampler->gap_bytes -= size;
    } else {
        sampler_draw_gap(sampler);
        sampler_record(thread, collector.base(object), size, __builtin_frame_address(0));
    }
    return object;
}

#define DEFINE_HOOK(type, name, parameters, arguments)                                             \
    type hooked_##name parameters                                                                  \
    {                                                                                              \
        struct thread *thread = before_allocating();                                               \
        return after_allocating(thread, collector.name arguments);                                 \
    }

EACH_SLOW_PATH(DEFINE_HOOK)
EACH_ENTRY_POINT(DEFINE_HOOK)

void hooked_free(void *object)
{
    call_bytes_note_free(object);
    live_set_free(object);
    collector.free(object);
}

/* Another thread may be given the old address before we report it freed; its sample then reads as
 * freed too. Hooking the collector's own call to GC_free, where possible, has no such gap. */
void *hooked_realloc(void *object, size_t size)
{
    struct thread *thread = before_allocating();
    void *moved = collector.realloc(object, size);
    if (moved == object)
        return moved;
    if (moved || !size)
        live_set_free(object);
    return after_allocating(thread, moved);
}

#define HOOK_ROW(type, name, parameters, arguments) {"GC_" #name, hooked_##name},

void allocation_hooks_attach(void)
{
    static const struct hook always[] = {{"GC_generic_malloc_many", hooked_generic_malloc_many},
                                         {"GC_free", hooked_free},
                                         EACH_SLOW_PATH(HOOK_ROW)};
    static const struct hook entry_points[] = {{"GC_malloc_many", hooked_malloc_many},
                                               {"GC_realloc", hooked_realloc},
                                               EACH_ENTRY_POINT(HOOK_ROW)};
    got_add_hooks(always, COUNT_OF(always));
    if (collector.binds_itself)
        got_add_hooks(entry_points, COUNT_OF(entry_points));
}
