/* Hooks on allocation. Only the slow paths are hooked, so an ordinary allocation costs
 * nothing. A hook keeps no state across the call, because finalizers run inside it and may allocate
 * or never return. */
#include "gcprof/hooks.h"

#include "gcprof/binding/hooking.h"
#include "gcprof/live_set.h"
#include "gcprof/meters.h"
#include "gcprof/sampler.h"
#include "runtime/handler/thread.h"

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
    /* By its base, because a debugging allocator returns a pointer into the object. */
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

#define DEFINE_HOOK(name, parameters, arguments)                                                   \
    void *hooked_##name parameters                                                                 \
    {                                                                                              \
        struct thread *thread = before_allocating();                                               \
        return after_allocating(thread, collector.name arguments);                                 \
    }

// clang-format off
/* What the collector calls when a free list cannot serve a request. */
DEFINE_HOOK(generic_malloc, (size_t size, int kind), (size, kind));
static DEFINE_HOOK(generic_malloc_ignore_off_page, (size_t size, int kind), (size, kind));
static DEFINE_HOOK(generic_malloc_uncollectable, (size_t size, int kind), (size, kind));
static DEFINE_HOOK(malloc_kind_global, (size_t size, int kind), (size, kind));
static DEFINE_HOOK(generic_malloc_aligned, (GC_word a, GC_word b, GC_word c, GC_word d), (a, b, c, d));
static DEFINE_HOOK(malloc_kind_aligned_global, (GC_word a, GC_word b, GC_word c, GC_word d), (a, b, c, d));

/* These take the lock and serve the request themselves. */
static DEFINE_HOOK(malloc_explicitly_typed_ignore_off_page, (size_t size, GC_descr layout), (size, layout));
static DEFINE_HOOK(gcj_malloc_ignore_off_page, (size_t size, gcj_type type), (size, type));
static DEFINE_HOOK(debug_gcj_malloc, (size_t size, gcj_type type, const char *file, int line), (size, type, file, line));
// clang-format on

/* It does so too, for what the thread's own lists do not serve. */
static void *hooked_gcj_malloc(size_t size, gcj_type type)
{
    const size_t largest_listed = (GC_TINY_FREELISTS - 1) * GC_GRANULE_BYTES;
    bool has_lists = !collector.is_incremental_mode();
    expect_object();
    if (has_lists && size < largest_listed)
        return only_meter(collector.gcj_malloc(size, type));
    struct thread *thread = before_allocating();
    void *object = collector.gcj_malloc(size, type);
    bool was_listed = has_lists && object && collector.size(object) <= largest_listed;
    return after_allocating(was_listed ? NULL : thread, object);
}

/* The sampled object that the thread is reallocating, hidden from the collector. If that call never
 * returns, at worst one free reads as a move. */
static THREAD_LOCAL GC_hidden_pointer moving;

static void note_freed(void *object)
{
    bool has_moved = moving == GC_HIDE_POINTER(object) && thread_self;
    live_set_free(object, has_moved ? &sampler_of(thread_self)->last_sampled : NULL);
}

static void hooked_free(void *object)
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

#define SLOW_PATH(name) COLLECTOR_HOOK(name, hooked_##name, CALLS_BY_ANYONE)
#define PUBLIC_PATH(name) COLLECTOR_HOOK(name, hooked_##name, CALLS_BY_HOST)

void allocation_hooks_attach(void)
{
    static const struct collector_hook common[] = {
        SLOW_PATH(free),
        SLOW_PATH(generic_malloc_uncollectable),
        PUBLIC_PATH(malloc_explicitly_typed_ignore_off_page),
        PUBLIC_PATH(gcj_malloc),
        PUBLIC_PATH(gcj_malloc_ignore_off_page),
        PUBLIC_PATH(debug_gcj_malloc),
        COLLECTOR_HOOK(realloc, followed_realloc, CALLS_BY_HOST),
    };
    static const struct collector_hook exported[] = {SLOW_PATH(generic_malloc),
                                                     SLOW_PATH(generic_malloc_ignore_off_page),
                                                     SLOW_PATH(malloc_kind_global)};
    static const struct collector_hook hidden[] = {SLOW_PATH(generic_malloc_aligned),
                                                   SLOW_PATH(malloc_kind_aligned_global)};
    collector_hook(common, COUNT_OF(common));
    collector_hook(hidden, COUNT_OF(hidden));
    if (!collector.generic_malloc_aligned || !collector.malloc_kind_aligned_global)
        collector_hook(exported, COUNT_OF(exported));
}
