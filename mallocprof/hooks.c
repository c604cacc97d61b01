#include "mallocprof/hooks.h"

#include <stdio.h>

#include "mallocprof/sampler.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/patching/entries.h"

/* Patching the functions themselves, and not their callers' slots, also catches libc's own calls
 * and an allocator inside the executable, and cannot send a block to the wrong allocator.
 *
 * An allocator may give one function several names, so every hook passes on three arguments. */
typedef void *allocator_function(uintptr_t first, uintptr_t second, uintptr_t third);

static inline void *allocate(allocator_function *original, size_t size, uintptr_t first,
                             uintptr_t second, uintptr_t third)
{
    block_expect();
    return block_allocated(original(first, second, third), size);
}

/* If it fails, which is rare, the old block reads as freed. */
static inline void *reallocate(allocator_function *original, size_t size, uintptr_t first,
                               uintptr_t second, uintptr_t third)
{
    block_freed((void *)first);
    return allocate(original, size, first, second, third);
}

static inline void *allocate_through_pointer(allocator_function *original, size_t size,
                                             uintptr_t first, uintptr_t second, uintptr_t third)
{
    block_expect();
    void *status = original(first, second, third);
    if ((int)(uintptr_t)status == 0)
        block_allocated(*(void **)first, size);
    return status;
}

static inline void *release(allocator_function *original, size_t size, uintptr_t first,
                            uintptr_t second, uintptr_t third)
{
    (void)size;
    block_freed((void *)first);
    return original(first, second, third);
}

/* The symbol, what it does, and the size that it asks for. malloc comes first. */
#define EACH_FUNCTION(X)                                                                           \
    X(malloc, allocate, first)                                                                     \
    X(calloc, allocate, (first * second))                                                          \
    X(realloc, reallocate, second)                                                                 \
    X(reallocarray, reallocate, (second * third))                                                  \
    X(posix_memalign, allocate_through_pointer, third)                                             \
    X(memalign, allocate, second)                                                                  \
    X(aligned_alloc, allocate, second)                                                             \
    X(valloc, allocate, first)                                                                     \
    X(pvalloc, allocate, first)                                                                    \
    X(free, release, 0)                                                                            \
    X(free_sized, release, 0)                                                                      \
    X(free_aligned_sized, release, 0)                                                              \
    EACH_OPERATOR(X, _Znw, _Zdl)                                                                   \
    EACH_OPERATOR(X, _Zna, _Zda)

#define EACH_OPERATOR(X, new, delete)                                                              \
    X(new##m, allocate, first)                                                                     \
    X(new##mRKSt9nothrow_t, allocate, first)                                                       \
    X(new##mSt11align_val_t, allocate, first)                                                      \
    X(new##mSt11align_val_tRKSt9nothrow_t, allocate, first)                                        \
    X(delete##Pv, release, 0)                                                                      \
    X(delete##Pvm, release, 0)                                                                     \
    X(delete##PvRKSt9nothrow_t, release, 0)                                                        \
    X(delete##PvSt11align_val_t, release, 0)                                                       \
    X(delete##PvmSt11align_val_t, release, 0)                                                      \
    X(delete##PvSt11align_val_tRKSt9nothrow_t, release, 0)

#define DEFINE_HOOK(symbol, action, size)                                                          \
    static allocator_function *original_##symbol;                                                  \
    static void *hooked_##symbol(uintptr_t first, uintptr_t second, uintptr_t third)               \
    {                                                                                              \
        return action(original_##symbol, size, first, second, third);                              \
    }

EACH_FUNCTION(DEFINE_HOOK)

#define FUNCTION_ROW(symbol, action, size) {#symbol, hooked_##symbol, (void **)&original_##symbol},

static const struct {
    const char *symbol;
    void *replacement, **original;
} functions[] = {EACH_FUNCTION(FUNCTION_ROW)};

static bool is_listed(const struct entry_hook *hooks, size_t count, uintptr_t entry)
{
    while (count && hooks[count - 1].entry != entry)
        count--;
    return count > 0;
}

static void explain(const char *symbol, enum entry_outcome outcome)
{
    char text[300];
    snprintf(text, sizeof text, "%s could not be patched, so malloc's figures lack calls: %s.",
             outcome == ENTRY_IS_UNMOVABLE ? symbol : "The allocator", entry_obstacle(outcome));
    agent_warn(text);
}

/* Only the functions of the module that has malloc. Any other `new` either calls malloc, or takes
 * its memory from elsewhere, such as the collector. */
void malloc_hooks_attach(void)
{
    struct entry_hook hooks[COUNT_OF(functions)];
    const char *symbols[COUNT_OF(functions)];
    size_t count = 0;
    uintptr_t allocator = (uintptr_t)dynamic_find_anywhere(functions[0].symbol);
    for (size_t i = 0; allocator && i < COUNT_OF(functions); i++) {
        uintptr_t entry = (uintptr_t)dynamic_find_beside(allocator, functions[i].symbol);
        if (!entry || is_listed(hooks, count, entry))
            continue;
        symbols[count] = functions[i].symbol;
        hooks[count++] = (struct entry_hook){.entry = entry,
                                             .replacement = functions[i].replacement,
                                             .original = functions[i].original};
    }
    entries_patch(hooks, count);
    for (size_t i = 0; i < count; i++)
        if (hooks[i].outcome != ENTRY_PATCHED)
            explain(symbols[i], hooks[i].outcome);
}
