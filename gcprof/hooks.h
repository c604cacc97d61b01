/* The hooks on the collector's functions that return one object, by result, name, parameters and
 * arguments. GOT patching and the static --wrap library both work from these lists. */
#ifndef GCPROF_HOOKS_H
#define GCPROF_HOOKS_H

#include <stddef.h>

#include "gcprof/binding/functions.h"

/* What the collector calls when a free list cannot serve a request. */
#define EACH_SLOW_PATH(X)                                                                          \
    X(void *, malloc_kind_global, (size_t size, int kind), (size, kind))                           \
    X(void *, generic_malloc, (size_t size, int kind), (size, kind))                               \
    X(void *, generic_malloc_uncollectable, (size_t size, int kind), (size, kind))                 \
    X(void *, generic_malloc_ignore_off_page, (size_t size, int kind), (size, kind))

#define EACH_ENTRY_POINT(X)                                                                        \
    X(void *, malloc, (size_t size), (size))                                                       \
    X(void *, malloc_atomic, (size_t size), (size))                                                \
    X(void *, malloc_uncollectable, (size_t size), (size))                                         \
    X(void *, malloc_atomic_uncollectable, (size_t size), (size))                                  \
    X(void *, malloc_ignore_off_page, (size_t size), (size))                                       \
    X(void *, malloc_atomic_ignore_off_page, (size_t size), (size))                                \
    X(void *, malloc_kind, (size_t size, int kind), (size, kind))                                  \
    X(void *, malloc_explicitly_typed, (size_t size, GC_descr layout), (size, layout))             \
    X(void *, calloc_explicitly_typed, (size_t count, size_t size, GC_descr layout),               \
      (count, size, layout))                                                                       \
    X(void *, memalign, (size_t alignment, size_t size), (alignment, size))                        \
    X(char *, strdup, (const char *text), (text))                                                  \
    X(char *, strndup, (const char *text, size_t size), (text, size))

#define DECLARE_HOOK(type, name, parameters, arguments) type hooked_##name parameters;

EACH_SLOW_PATH(DECLARE_HOOK)
EACH_ENTRY_POINT(DECLARE_HOOK)
void *hooked_realloc(void *object, size_t size);
void hooked_free(void *object);
/* Meters the object, and leaves its sampling to the refill of the list that it came from. */
void *metered_malloc_kind(size_t size, int kind);

/* Needs the agent's lock. */
void allocation_hooks_attach(void);

#endif
