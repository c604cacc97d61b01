#include "mallocprof/hooks.h"

#include <stdio.h>
#include <sys/auxv.h>

#include "arch/arch.h"
#include "mallocprof/sampler.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/send.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/patching/entries.h"
#include "runtime/process/symbol_lookup.h"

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

/* Only the result tells whether the old block is dead, and by then its address may be another's. So
 * the mark goes first, and the death is dated before the call. */
static inline void *reallocate(allocator_function *original, size_t size, uintptr_t first,
                               uintptr_t second, uintptr_t third)
{
    if (!marks_take(first))
        return allocate(original, size, first, second, third);
    uint64_t time_ns = monotonic_ns();
    block_expect();
    void *block = original(first, second, third);
    if (block || !size)
        block_report_death((void *)first, time_ns);
    else
        marks_set(first);
    return block_allocated(block, size);
}

static inline size_t array_bytes(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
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
    X(calloc, allocate, array_bytes(first, second))                                                \
    X(realloc, reallocate, second)                                                                 \
    X(reallocarray, reallocate, array_bytes(second, third))                                        \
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

#define PASS_allocate(name, hook) PASS_KEEPING_REGISTERS(name, hook, 1)
#define PASS_reallocate PASS_allocate
#define PASS_allocate_through_pointer PASS_allocate
#define PASS_release(name, hook) PASS_KEEPING_REGISTERS(name, hook, 0)

#define DEFINE_HOOK(symbol, action, size)                                                          \
    static allocator_function *original_##symbol;                                                  \
    static __attribute__((used)) void *hooked_##symbol(uintptr_t first, uintptr_t second,          \
                                                       uintptr_t third)                            \
    {                                                                                              \
        return action(original_##symbol, size, first, second, third);                              \
    }                                                                                              \
    PASS_##action(careful_##symbol, hooked_##symbol);

EACH_FUNCTION(DEFINE_HOOK)

#define FUNCTION_ROW(symbol, action, size)                                                         \
    {#symbol, hooked_##symbol, careful_##symbol, (void **)&original_##symbol},

static const struct {
    const char *symbol;
    /* The careful one is for an allocator inside the executable, whose callers may have been
     * compiled with it, and then count on the registers that it leaves alone. */
    void *replacement, *careful_replacement, **original;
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
    struct rtprof_symbol found[COUNT_OF(functions)];
    struct entry_hook hooks[COUNT_OF(functions)];
    const char *symbols[COUNT_OF(functions)];
    size_t count = 0;
    uintptr_t allocator = (uintptr_t)dynamic_find_anywhere(functions[0].symbol);
    bool is_in_program = module_identity(allocator) == module_identity(getauxval(AT_ENTRY));
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        found[i].name = functions[i].symbol;
    symbol_lookup_exported(allocator, found, COUNT_OF(found));
    /* An executable exports only what some library knows of. */
    if (is_in_program)
        symbol_lookup_rest(allocator, found, COUNT_OF(found));
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        uintptr_t entry = (uintptr_t)found[i].address;
        if (!entry || is_listed(hooks, count, entry))
            continue;
        symbols[count] = functions[i].symbol;
        hooks[count++] =
            (struct entry_hook){.entry = entry,
                                .replacement = is_in_program ? functions[i].careful_replacement
                                                             : functions[i].replacement,
                                .original = functions[i].original};
    }
    entries_patch(hooks, count);
    /* One that is too short to patch may only pass its calls on. */
    for (size_t i = 0; i < count; i++)
        if (hooks[i].outcome != ENTRY_PATCHED &&
            !is_listed(hooks, count, wrapped_function(hooks[i].entry)))
            explain(symbols[i], hooks[i].outcome);
}
