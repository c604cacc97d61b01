/* The registers of one frame of a stack. */
#ifndef ARCH_FRAME_H
#define ARCH_FRAME_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

struct registers {
    uintptr_t pc, sp, bp;
    bool pc_is_exact;          /* false for a return address */
    const ucontext_t *context; /* the other registers, when they are known */
};

/* An address inside the instruction that is running. */
static inline uintptr_t registers_address(const struct registers *registers)
{
    return registers->pc - !registers->pc_is_exact;
}

#endif
