/* What arch/code.h is on AArch64. */
#ifndef ARCH_AARCH64_CODE_H
#define ARCH_AARCH64_CODE_H

#include <pthread.h>
#include <ucontext.h>

#include "arch/aarch64/call.h"
#include "arch/fixed_call.h"

enum {
    LONGEST_FIXED_CALL = INSTRUCTION_BYTES,
    PRESERVED_REGISTERS = 10,
    USUAL_STUB_BYTES = 16,
};

/* The call that returns to `return_address`. The LONGEST_FIXED_CALL bytes before `end` are those
 * before that address, or a copy. */
static inline struct fixed_call fixed_call_before(const uint8_t *end, uint64_t return_address)
{
    uint64_t target = direct_call_target(end - INSTRUCTION_BYTES, return_address);
    return (struct fixed_call){target ? INSTRUCTION_BYTES : 0, target, false};
}

/* The slot that a linker's stub jumps through, or 0. `code` is a copy of the stub at `address`. */
static inline uint64_t stub_slot(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = size >= INSTRUCTION_BYTES && is_hint(instruction_at(code)) ? INSTRUCTION_BYTES : 0;
    return at + 2 * (size_t)INSTRUCTION_BYTES > size
               ? 0
               : slot_loaded(instruction_at(code + at),
                             instruction_at(code + at + INSTRUCTION_BYTES), address + at);
}

static inline uintptr_t interrupted_address(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* The registers that outlast a call, in the order in which compilers like to hand them out. */
static inline uintptr_t preserved_register(const ucontext_t *context, size_t index)
{
    const size_t first = 19;
    return context->uc_mcontext.regs[first + index];
}

/* Where glibc keeps the pointer to a thread's vector of thread-local blocks: just past its
 * descriptor, whose size the calling thread shows. */
static inline const void *const *tls_vector_slot(pthread_t thread)
{
    return (const void *const *)(thread + ((uintptr_t)__builtin_thread_pointer() - pthread_self()));
}

#endif
