/* Hooks on allocation. Normally only the slow paths are hooked, so an ordinary allocation costs
 * nothing. A hook keeps no state across the call, because finalizers run inside it and may allocate
 * or never return. */
#include "gcprof/hooks.h"

#include "gcprof/binding/collector.h"
#include "gcprof/live_set.h"
#include "gcprof/meters.h"
#include "gcprof/sampler.h"
#include "runtime/handler/thread.h"
#include "runtime/hooks/got.h"

/* The collector's functions nest, and only the innermost hook may take an object. */
static void expect_object(void)
{
    if (thread_self)
        sampler_of(thread_self)->last_object = 0;
}

/* Meters an object that no inner hook has taken, and returns its size. Otherwise 0. */
static size_t take_object(struct thread *thread, void *object)
{
    uintptr_t *last = &sampler_of(thread)->last_object;
    /* By its base, because GC_memalign returns a pointer into the object. */
    if (!object || (*last && *last == (uintptr_t)collector.base(object)))
        return 0;
    *last = (uintptr_t)object;
    size_t size = collector.size(object);
    if (meters_are_on(thread))
        meters_add_object(thread, size);
    return size;
}

static void *only_meter(void *object)
{
    if (meters_are_on(thread_self))
        take_object(thread_self, object);
    return object;
}

/* Returns the thread if it samples. */
static struct thread *before_allocating(void)
{
    struct thread *thread = sampler_prepare_thread();
    expect_object();
    return thread;
}

static void *after_allocating(struct thread *thread, void *object)
{
    collector_publish_if_due();
    if (!thread)
        return only_meter(object);
    size_t size = take_object(thread, object);
    if (size && gaps_pass(&sampler_of(thread)->gaps, size))
        sampler_record(thread, collector.base(object), size, __builtin_frame_address(0));
    return object;
}

void *metered_malloc_kind(size_t size, int kind)
{
    expect_object();
    return only_meter(collector.malloc_kind(size, kind));
}

#define DEFINE_HOOK(type, name, parameters, arguments)                                             \
    type hooked_##name parameters                                                                  \
    {                                                                                              \
        struct thread *thread = before_allocating();                                               \
        return after_allocating(thread, collector.name arguments);                                 \
    }

EACH_SLOW_PATH(DEFINE_HOOK)
EACH_ENTRY_POINT(DEFINE_HOOK)

/* The sampled object that the thread is reallocating, hidden from the collector. If that call never
 * returns, at worst one free reads as a move. */
static THREAD_LOCAL GC_hidden_pointer moving;

static void note_freed(void *object)
{
    bool has_moved = moving == GC_HIDE_POINTER(object) && thread_self;
    live_set_free(object, has_moved ? &sampler_of(thread_self)->last_sampled : NULL);
}

void hooked_free(void *object)
{
    if (object && meters_are_on(thread_self))
        thread_self->meters.freed_bytes += collector.size(object);
    note_freed(object);
    collector.free(object);
}

/* The collector's own calls to allocate and free do the rest. */
static void *followed_realloc(void *object, size_t size)
{
    if (!size || !thread_self || !live_set_may_hold(object))
        return collector.realloc(object, size);
    sampler_of(thread_self)->last_sampled = 0;
    moving = GC_HIDE_POINTER(object);
    void *moved = collector.realloc(object, size);
    moving = 0;
    return moved;
}

/* Another thread may be given the old address before we report it freed; its sample then reads as
 * freed too. Hooking the collector's own call to GC_free, where possible, has no such gap. */
void *hooked_realloc(void *object, size_t size)
{
    struct thread *thread = before_allocating();
    void *moved = followed_realloc(object, size);
    if (moved == object)
        return moved;
    after_allocating(thread, moved);
    if (moved || !size)
        live_set_free(object, moved ? &(uintptr_t){(uintptr_t)moved} : NULL);
    return moved;
}

#define HOOK_ROW(type, name, parameters, arguments) HOOK(GC_##name, hooked_##name),

void allocation_hooks_attach(void)
{
    static const struct hook always[] = {HOOK(GC_free, hooked_free), EACH_SLOW_PATH(HOOK_ROW)};
    static const struct hook entry_points[] = {HOOK(GC_realloc, hooked_realloc),
                                               EACH_ENTRY_POINT(HOOK_ROW)};
    static const struct hook moves = HOOK(GC_realloc, followed_realloc);
    got_add_hooks(always, COUNT_OF(always));
    if (collector.binds_itself)
        got_add_hooks(entry_points, COUNT_OF(entry_points));
    else
        got_add_hooks(&moves, 1);
}
