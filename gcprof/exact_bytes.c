#include "gcprof/exact_bytes.h"

#include "gcprof/collector.h"
#include "gcprof/hooks.h"
#include "runtime/hooks/got.h"
#include "statprof/calls/state.h"

static _Atomic uint64_t peak_of_heap_use;

static struct call_thread *counting_thread(void)
{
    return call_listeners & RTPROF_CALLS_COUNT ? call_thread_of(thread_self) : NULL;
}

uint64_t heap_use_bytes(uint64_t *peak_bytes)
{
    struct GC_prof_stats_s stats = {0};
    if (collector.is_found)
        collector.get_prof_stats_unsafe(&stats, sizeof stats);
    uint64_t use = excess(stats.heapsize_full, stats.free_bytes_full);
    uint64_t peak = peak_of_heap_use;
    while (use > peak && !atomic_compare_exchange_weak(&peak_of_heap_use, &peak, use))
        continue;
    *peak_bytes = max_u64(use, peak);
    return use;
}

void call_bytes_expect(void)
{
    struct call_thread *thread = counting_thread();
    if (thread)
        thread->last_object = 0;
}

void call_bytes_note(void *object)
{
    struct call_thread *thread = counting_thread();
    if (!thread || !object)
        return;
    /* By its base, because GC_memalign returns a pointer into the object. */
    if (thread->last_object && thread->last_object == (uintptr_t)collector.base(object))
        return;
    thread->last_object = (uintptr_t)object;
    thread->allocated_bytes += collector.size(object);
    /* The peak may come and go within one call. */
    if (call_listeners & RTPROF_CALLS_MEMORY)
        heap_use_bytes(&(uint64_t){0});
}

void call_bytes_note_free(void *object)
{
    struct call_thread *thread = counting_thread();
    if (thread && object)
        thread->freed_bytes += collector.size(object);
}

static void *list_of_one(size_t size, int kind)
{
    void **object = hooked_generic_malloc(size, kind);
    if (object)
        *object = NULL;
    return object;
}

bool call_bytes_refill(const void *caller, size_t size, int kind, void **list)
{
    /* A collector that is linked statically has no module to tell its own refills by. */
    if (!counting_thread() || !size || !collector.start || collector_holds((uintptr_t)caller))
        return false;
    /* A list's size already has the byte that the collector may add to a request. */
    *list = list_of_one(size - 1, kind);
    return true;
}

bool call_bytes_malloc_many(size_t size, void **list)
{
    if (!counting_thread() || !size)
        return false;
    *list = list_of_one(size, GC_I_NORMAL);
    return true;
}

static void *counted_malloc_many(size_t size)
{
    void *list;
    return call_bytes_malloc_many(size, &list) ? list : collector.malloc_many(size);
}

/* Every ordinary allocation passes through here, on its way to the thread's free lists. */
static void *counted_malloc_kind(size_t size, int kind)
{
    call_bytes_expect();
    void *object = collector.malloc_kind(size, kind);
    call_bytes_note(object);
    return object;
}

void call_bytes_attach(void)
{
    static const struct hook hooks[] = {{"GC_malloc_kind", counted_malloc_kind},
                                        {"GC_malloc_many", counted_malloc_many}};
    /* Otherwise the sampler has hooked the entry points already. */
    if (collector.is_found && !collector.binds_itself)
        got_add_hooks(hooks, COUNT_OF(hooks));
}
