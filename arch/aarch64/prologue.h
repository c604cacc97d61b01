/* How a function lays out its frame, for when bp is not known. Here every function that calls
 * another saves bp, so this is seldom needed, and it promises nothing. */
#ifndef ARCH_AARCH64_PROLOGUE_H
#define ARCH_AARCH64_PROLOGUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PROLOGUE_BYTES = 0,
    PROLOGUE_SAVED_REGISTERS = 0,
};

static inline uintptr_t prologue_variables_size(const uint8_t *code, size_t size)
{
    (void)code, (void)size;
    return 0;
}

static inline bool code_may_move_sp(const uint8_t *code, size_t size)
{
    (void)code, (void)size;
    return true;
}

#endif
