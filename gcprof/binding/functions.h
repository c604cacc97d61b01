/* The collector's functions that the agent calls or hooks. */
#ifndef GCPROF_BINDING_FUNCTIONS_H
#define GCPROF_BINDING_FUNCTIONS_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>
#include <gc/gc_gcj.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>

/* Every version from 8.0 on has these, in the parts of an archive that every program needs. */
#define EACH_REQUIRED_FUNCTION(X)                                                                  \
    X(base)                                                                                        \
    X(call_with_alloc_lock)                                                                        \
    X(clear_mark_bit)                                                                              \
    X(enumerate_reachable_objects_inner)                                                           \
    X(free)                                                                                        \
    X(gcollect)                                                                                    \
    X(generic_malloc)                                                                              \
    X(generic_malloc_many)                                                                         \
    X(get_all_interior_pointers)                                                                   \
    X(get_gc_no)                                                                                   \
    X(get_kind_and_size)                                                                           \
    X(get_on_collection_event)                                                                     \
    X(get_prof_stats_unsafe)                                                                       \
    X(get_push_other_roots)                                                                        \
    X(get_total_bytes)                                                                             \
    X(get_version)                                                                                 \
    X(get_warn_proc)                                                                               \
    X(is_incremental_mode)                                                                         \
    X(is_init_called)                                                                              \
    X(is_marked)                                                                                   \
    X(malloc_kind_global)                                                                          \
    X(mark_and_push)                                                                               \
    X(new_proc_inner)                                                                              \
    X(push_all)                                                                                    \
    X(push_all_eager)                                                                              \
    X(set_finalize_on_demand)                                                                      \
    X(set_finalizer_notifier)                                                                      \
    X(set_mark_bit)                                                                                \
    X(set_on_collection_event)                                                                     \
    X(set_push_other_roots)                                                                        \
    X(set_warn_proc)                                                                               \
    X(size)                                                                                        \
    X(thread_is_registered)

/* A program that lacks one of these does not call it. */
#define EACH_OPTIONAL_FUNCTION(X)                                                                  \
    X(call_with_gc_active)                                                                         \
    X(call_with_stack_base)                                                                        \
    X(debug_gcj_malloc)                                                                            \
    X(gcj_malloc)                                                                                  \
    X(gcj_malloc_ignore_off_page)                                                                  \
    X(generic_malloc_ignore_off_page)                                                              \
    X(generic_malloc_uncollectable)                                                                \
    X(malloc_explicitly_typed_ignore_off_page)                                                     \
    X(malloc_kind)                                                                                 \
    X(malloc_many)                                                                                 \
    X(realloc)

/* From 8.3 on, two slow paths only pass their calls on to these, which are not exported. Every
 * parameter is a whole word, so that a hook passes on whatever it is given. */
#define EACH_HIDDEN_FUNCTION(X) X(generic_malloc_aligned) X(malloc_kind_aligned_global)
typedef void *hidden_allocator(GC_word first, GC_word second, GC_word third, GC_word fourth);
hidden_allocator GC_generic_malloc_aligned, GC_malloc_kind_aligned_global;

#define EACH_COLLECTOR_FUNCTION(X)                                                                 \
    EACH_REQUIRED_FUNCTION(X) EACH_OPTIONAL_FUNCTION(X) EACH_HIDDEN_FUNCTION(X)

#define NUMBER_OF_FUNCTION(name) COLLECTOR_##name,

enum collector_function {
    EACH_COLLECTOR_FUNCTION(NUMBER_OF_FUNCTION) COLLECTOR_FUNCTIONS
};

/* These differ from one version's headers to the next. */
#if GC_VERSION_MAJOR > 8 || GC_VERSION_MINOR > 2
typedef const char *warning_format;
typedef const void *gcj_type;
#else
typedef char *warning_format;
typedef void *gcj_type;
#endif

#endif
