/* The collector's functions that the agent calls. Every version from 8.0 on has them. */
#ifndef GCPROF_BINDING_FUNCTIONS_H
#define GCPROF_BINDING_FUNCTIONS_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

#define EACH_COLLECTOR_FUNCTION(X)                                                                 \
    X(add_roots)                                                                                   \
    X(base)                                                                                        \
    X(call_with_alloc_lock)                                                                        \
    X(calloc_explicitly_typed)                                                                     \
    X(clear_mark_bit)                                                                              \
    X(enumerate_reachable_objects_inner)                                                           \
    X(free)                                                                                        \
    X(gcollect)                                                                                    \
    X(generic_malloc)                                                                              \
    X(generic_malloc_ignore_off_page)                                                              \
    X(generic_malloc_many)                                                                         \
    X(generic_malloc_uncollectable)                                                                \
    X(get_all_interior_pointers)                                                                   \
    X(get_gc_no)                                                                                   \
    X(get_kind_and_size)                                                                           \
    X(get_on_collection_event)                                                                     \
    X(get_prof_stats_unsafe)                                                                       \
    X(get_total_bytes)                                                                             \
    X(get_version)                                                                                 \
    X(is_incremental_mode)                                                                         \
    X(is_init_called)                                                                              \
    X(is_marked)                                                                                   \
    X(malloc)                                                                                      \
    X(malloc_atomic)                                                                               \
    X(malloc_atomic_ignore_off_page)                                                               \
    X(malloc_atomic_uncollectable)                                                                 \
    X(malloc_explicitly_typed)                                                                     \
    X(malloc_ignore_off_page)                                                                      \
    X(malloc_kind)                                                                                 \
    X(malloc_kind_global)                                                                          \
    X(malloc_many)                                                                                 \
    X(malloc_uncollectable)                                                                        \
    X(mark_and_push)                                                                               \
    X(memalign)                                                                                    \
    X(new_proc_inner)                                                                              \
    X(push_all)                                                                                    \
    X(push_all_eager)                                                                              \
    X(realloc)                                                                                     \
    X(set_finalize_on_demand)                                                                      \
    X(set_finalizer_notifier)                                                                      \
    X(set_mark_bit)                                                                                \
    X(set_on_collection_event)                                                                     \
    X(size)                                                                                        \
    X(strdup)                                                                                      \
    X(strndup)                                                                                     \
    X(thread_is_registered)                                                                        \
    X(get_warn_proc)                                                                               \
    X(set_warn_proc)

#define COLLECTOR_FIELD(name) __typeof__(&GC_##name) name;

struct collector_functions {
    EACH_COLLECTOR_FUNCTION(COLLECTOR_FIELD)
};

#endif
