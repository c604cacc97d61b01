/* The machine code that sends a function's callers to a hook, and lets the hook call the function.
 *
 * A jump replaces a few bytes at the function's start, and the instructions that it covers are
 * moved to the detour. It begins at the first instruction that is long enough to be swapped, in one
 * store, for a gate: a loop that keeps threads out while the other bytes change. */
#ifndef ARCH_X86_64_DETOUR_H
#define ARCH_X86_64_DETOUR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PATCH_BYTES = 5,
    DETOUR_REACH_BYTES = 1 << 30, /* from the function, which leaves as much for its operands */
    MAX_DETOUR_MARKS = 32,
};

/* It is built in place, and must then be made executable. */
struct detour {
    uint8_t code[256];
    void *original; /* works like the function, whether that is patched or not */
    uintptr_t site; /* where the patch goes */
    uint8_t unpatched[PATCH_BYTES], patched[PATCH_BYTES];
    /* At `copy`, a thread's stack and registers are as they would be at `origin`. */
    struct detour_mark {
        uintptr_t copy, origin;
    } marks[MAX_DETOUR_MARKS];
    size_t mark_count, code_bytes;
};

/* False when the function's start cannot be moved. Code is read up to `code_end`. */
bool detour_build(struct detour *detour, uintptr_t entry, uintptr_t code_end, void *hook);

/* Both need the site to be writable. Opening needs it closed, and no thread inside the patch. */
void patch_close(uintptr_t site);
void patch_open(uintptr_t site, const uint8_t bytes[PATCH_BYTES]);

/* For a function that only sets up arguments and jumps to another, that other. Otherwise 0. */
uintptr_t wrapped_function(uintptr_t entry);

#endif
