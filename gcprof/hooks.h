/* The hooks on the collector's functions that return one object, by name, parameters and arguments.
 * GOT patching and the static --wrap library both work from these lists. */
#ifndef GCPROF_HOOKS_H
#define GCPROF_HOOKS_H

#include <stddef.h>

#include "gcprof/collector_functions.h"

/* What the collector calls when a free list cannot serve a request. */
#define EACH_SLOW_PATH(X)                                                                          \
    X(malloc_kind_global, (size_t size, int kind), (size, kind))                                   \
    X(generic_malloc, (size_t size, int kind), (size, kind))                                       \
    X(generic_malloc_uncollectable, (size_t size, int kind), (size, kind))                         \
    X(generic_malloc_ignore_off_page, (size_t size, int kind), (size, kind))

#define EACH_ENTRY_POINT(X)                                                                        \
    X(malloc, (size_t size), (size))                                                               \
    X(malloc_atomic, (size_t size), (size))                                                        \
    X(malloc_uncollectable, (size_t size), (size))                                                 \
    X(malloc_atomic_uncollectable, (size_t size), (size))                                          \
    X(malloc_ignore_off_page, (size_t size), (size))                                               \
    X(malloc_atomic_ignore_off_page, (size_t size), (size))                                        \
    X(malloc_kind, (size_t size, int kind), (size, kind))                                          \
    X(malloc_explicitly_typed, (size_t size, GC_descr layout), (size, layout))                     \
    X(calloc_explicitly_typed, (size_t count, size_t size, GC_descr layout),                       \
      (count, size, layout))                                                                       \
    X(memalign, (size_t alignment, size_t size), (alignment, size))                                \
    X(strdup, (const char *text), (text))                                                          \
    X(strndup, (const char *text, size_t size), (text, size))

#define DECLARE_HOOK(name, parameters, arguments) void *hooked_##name parameters;

EACH_SLOW_PATH(DECLARE_HOOK)
EACH_ENTRY_POINT(DECLARE_HOOK)
void *hooked_realloc(void *object, size_t size);
void hooked_free(void *object);

#endif
