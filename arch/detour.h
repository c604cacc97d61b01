/* The machine code that sends a function's callers to a hook, and lets the hook call the function.
 */
#ifndef ARCH_DETOUR_H
#define ARCH_DETOUR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __aarch64__
#include "arch/aarch64/detour.h"
#else
#include "arch/x86_64/detour.h"
#endif

enum {
    MAX_DETOUR_MARKS = 32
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
