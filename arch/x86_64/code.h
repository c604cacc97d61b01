/* What arch/code.h is on x86-64. */
#ifndef ARCH_X86_64_CODE_H
#define ARCH_X86_64_CODE_H

#include <pthread.h>
#include <stdbool.h>
#include <ucontext.h>

#include "arch/fixed_call.h"
#include "arch/x86_64/call.h"
#include "arch/x86_64/length.h"

enum {
    LONGEST_FIXED_CALL = 6,
    PRESERVED_REGISTERS = 6,
    USUAL_STUB_BYTES = 16,
};

/* The call that returns to `return_address`. The LONGEST_FIXED_CALL bytes before `end` are those
 * before that address, or a copy. */
static inline struct fixed_call fixed_call_before(const uint8_t *end, uint64_t return_address)
{
    uint64_t target = direct_call_target(end - DIRECT_CALL_LENGTH, return_address);
    if (target)
        return (struct fixed_call){DIRECT_CALL_LENGTH, target, false};
    if (end[-6] != 0xff || end[-5] != 0x15) /* call *slot(%rip) */
        return (struct fixed_call){0};
    int32_t distance;
    memcpy(&distance, end - sizeof distance, sizeof distance);
    return (struct fixed_call){LONGEST_FIXED_CALL, return_address + (uint64_t)distance, true};
}

/* The slot that a linker's stub jumps through, or 0. `code` is a copy of the stub at `address`. */
static inline uint64_t stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
    for (size_t at = 0, length; at < size; at += length) {
        length = instruction_decode(code + at, size - at).length;
        if (!length)
            break;
        const uint8_t *end = code + at + length;
        if (length >= 6 && end[-6] == 0xff && end[-5] == 0x25) { /* jmp *slot(%rip) */
            int32_t distance;
            memcpy(&distance, end - sizeof distance, sizeof distance);
            return address + at + length + (uint64_t)distance;
        }
    }
    return 0;
}

static inline uintptr_t interrupted_address(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The registers that outlast a call, in the order in which compilers like to hand them out. */
static inline uintptr_t preserved_register(const ucontext_t *context, size_t index)
{
    static const int numbers[PRESERVED_REGISTERS] = {REG_RBX, REG_R15, REG_RBP,
                                                     REG_R14, REG_R13, REG_R12};
    return (uintptr_t)context->uc_mcontext.gregs[numbers[index]];
}

/* Where glibc keeps the pointer to a thread's vector of thread-local blocks. */
static inline const void *const *tls_vector_slot(pthread_t thread)
{
    return (const void *const *)thread + 1;
}

#endif
