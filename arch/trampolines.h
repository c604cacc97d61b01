/* Each trampoline calls its own target, which may take arguments only in registers. Meanwhile the
 * first of them lies at the stack pointer of the trampoline's frame. They have unwind tables, so
 * an exception passes through them. */
#ifndef ARCH_TRAMPOLINES_H
#define ARCH_TRAMPOLINES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __aarch64__
#include "arch/aarch64/trampolines.h"
#else
#include "arch/x86_64/trampolines.h"
#endif

#define TRAMPOLINE_COUNT 256

extern const char trampolines[TRAMPOLINE_COUNT][TRAMPOLINE_BYTES];
extern uintptr_t trampoline_targets[TRAMPOLINE_COUNT];

/* Whether `address` lies inside the call of a trampoline, and of which. */
static inline bool trampoline_is_calling(uintptr_t address, unsigned *index)
{
    uintptr_t offset = address - (uintptr_t)trampolines;
    *index = (unsigned)(offset / TRAMPOLINE_BYTES);
    return offset < sizeof trampolines &&
           offset % TRAMPOLINE_BYTES - TRAMPOLINE_CALL_START < TRAMPOLINE_CALL_BYTES;
}

#define TEXT_OF(number) #number
#define REPEAT(count) ".rept " TEXT_OF(count) "\n"

/* In `code`, .Ltarget is the offset of the trampoline's target. */
#define DEFINE_TRAMPOLINES(code)                                                                   \
    uintptr_t trampoline_targets[TRAMPOLINE_COUNT];                                                \
    __asm__(".text\n.balign 16\n.hidden trampolines\n.globl trampolines\n"                         \
            ".type trampolines, %function\ntrampolines:\n.set .Ltarget, 0\n" REPEAT(               \
                TRAMPOLINE_COUNT) ".cfi_startproc\n" code ".cfi_endproc\n"                         \
                                  ".balign 16\n.set .Ltarget, .Ltarget+8\n.endr\n.size "           \
                                  "trampolines, .-trampolines\n")

#endif
