/* Each trampoline calls its own target, which may take arguments only in registers. Meanwhile the
 * first of them lies at the stack pointer of the trampoline's frame. They have unwind tables, so
 * an exception passes through them. */
#ifndef ARCH_X86_64_TRAMPOLINES_H
#define ARCH_X86_64_TRAMPOLINES_H

#include <stdbool.h>
#include <stdint.h>

#define TRAMPOLINE_COUNT 256

enum {
    TRAMPOLINE_BYTES = 16
};

extern const char trampolines[TRAMPOLINE_COUNT][TRAMPOLINE_BYTES];
extern uintptr_t trampoline_targets[TRAMPOLINE_COUNT];

/* Whether `address` lies inside the call of a trampoline, and of which. */
static inline bool trampoline_is_calling(uintptr_t address, unsigned *index)
{
    const uintptr_t call_start = 5, call_bytes = 6;
    uintptr_t offset = address - (uintptr_t)trampolines;
    *index = (unsigned)(offset / TRAMPOLINE_BYTES);
    return offset < sizeof trampolines && offset % TRAMPOLINE_BYTES - call_start < call_bytes;
}

#endif
