/* Reads how a function lays out its frame from its code, for when bp is not known. */
#ifndef ARCH_X86_64_PROLOGUE_H
#define ARCH_X86_64_PROLOGUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    PROLOGUE_BYTES = 64,
    PROLOGUE_SAVED_REGISTERS = 5, /* that it can push after bp */
};

/* What the first `sub $N, %rsp` reserves. A few bytes past `size` must be readable. */
static inline uintptr_t prologue_variables_size(const uint8_t *code, size_t size)
{
    for (const uint8_t *at = code; at + 4 <= code + size; at++) {
        int32_t wide;
        memcpy(&wide, at + 3, sizeof wide);
        if (memcmp(at, "\x48\x81\xec", 3) == 0)
            return wide > 0 ? (uintptr_t)wide : 0;
        if (memcmp(at, "\x48\x83\xec", 3) == 0)
            return at[3] <= INT8_MAX ? at[3] : 0;
        if (memcmp(at, "\x48\x83\xc4\x80", 4) == 0) /* add $-128 is shorter */
            return 128;
    }
    return 0;
}

/* Whether the code may move sp by a register, as alloca does. */
static inline bool code_may_move_sp(const uint8_t *code, size_t size)
{
    enum {
        SUBTRACT = 0x29,
        MOVE = 0x89
    };
    for (const uint8_t *at = code; at + 3 <= code + size; at++)
        if ((at[0] & 0xfb) == 0x48 && (at[1] == SUBTRACT || at[1] == MOVE) &&
            (at[2] & 0xc7) == 0xc4)
            return true;
    return false;
}

#endif
