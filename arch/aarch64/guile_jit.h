/* What arch/guile_jit.h is on AArch64. The JIT keeps the thread in x19 and the frame in x1. The
 * caller checks that the bytes can be read, and may ask about any byte. */
#ifndef ARCH_AARCH64_GUILE_JIT_H
#define ARCH_AARCH64_GUILE_JIT_H

#include <ucontext.h>

#include "arch/aarch64/instructions.h"

enum {
    JIT_FRAME_WORDS = 7,      /* five saved registers, and a primitive's last arguments */
    JIT_ARGUMENT_BYTES = 128, /* from storing `ip` to the end of the call into C */
    JIT_PUSH_BYTES = 40,      /* from loading a return address to the end of the Scheme call */
    JIT_TRAMPOLINE_BYTES = 512,
    JIT_PATTERN_BYTES = 5 * INSTRUCTION_BYTES, /* the most that is read at `code` */
    JIT_PAGE_BYTES = 4096,
    JIT_ENTRY_CALL_BYTES = 12 * INSTRUCTION_BYTES,
    JIT_FRAME_END_WORDS = 2, /* from the return address of the way in to its caller's sp */
};

/* The variable that the call before `return_address` goes through, or 0. The compiler may put other
 * instructions between the `adrp`, the `ldr` and the `blr`. */
static inline uintptr_t jit_entry_variable(uintptr_t return_address)
{
    uintptr_t at = return_address - INSTRUCTION_BYTES;
    if (at % INSTRUCTION_BYTES || !is_indirect_call(instruction_at((void *)at)))
        return 0;
    uint32_t callee = bits_at(instruction_at((void *)at), 5, 5), load = 0;
    for (at -= INSTRUCTION_BYTES; at >= return_address - JIT_ENTRY_CALL_BYTES;
         at -= INSTRUCTION_BYTES) {
        uint32_t word = instruction_at((void *)at);
        if (load && slot_loaded(word, load, at))
            return slot_loaded(word, load, at);
        if (!load && (word & 0xffc0001f) == (0xf9400000 | callee))
            load = word;
    }
    return 0;
}

/* Of the three trampolines that begin at `start`; `start` when they look otherwise. */
static inline uintptr_t jit_trampolines_end(uintptr_t start)
{
    const uint32_t last_store = 0xf9000675; /* then a jump */
    const uint8_t *last =
        memmem((void *)start, JIT_TRAMPOLINE_BYTES, &last_store, sizeof last_store);
    return last ? (uintptr_t)last + 2 * sizeof last_store : start;
}

/* A constant that becomes the thread's `ip`, or a new frame's return address. */
struct jit_store {
    uint64_t constant; /* 0 for other code */
    bool is_return_address;
};

/* The moves that build a constant, and `str reg, [base, 8]`, where the base is the thread or a new
 * frame. */
static inline struct jit_store jit_store_at(const uint8_t *code)
{
    const uint32_t store_in_thread = 0xf9000660, store_in_frame = 0xf9000420;
    uint32_t word = instruction_at(code), target = bits_at(word, 0, 5);
    uint64_t constant = 0;
    if ((uintptr_t)code % INSTRUCTION_BYTES || !is_wide_move(word) || keeps_other_parts(word))
        return (struct jit_store){0};
    for (int parts = 0; parts < 4 && is_wide_move(word) && bits_at(word, 0, 5) == target; parts++) {
        constant = wide_move_result(word, constant);
        word = instruction_at(code += INSTRUCTION_BYTES);
    }
    bool is_in_frame = word == (store_in_frame | target);
    return (struct jit_store){is_in_frame || word == (store_in_thread | target) ? constant : 0,
                              is_in_frame};
}

/* The slow path that a conditional jump at `code` leads to, or NULL. */
static inline const uint8_t *jit_slow_path(const uint8_t *code)
{
    uintptr_t here = (uintptr_t)code, target = branch_target(instruction_at(code), here);
    return here % INSTRUCTION_BYTES == 0 && target > here ? (const uint8_t *)target : NULL;
}

/* A procedure's last slow path jumps back, and is followed by a breakpoint. */
static inline bool jit_is_last_jump(const uint8_t *code)
{
    const uint32_t breakpoint = 0xd4200000;
    uint32_t word = instruction_at(code);
    return (uintptr_t)code % INSTRUCTION_BYTES == 0 && is_jump(word) &&
           signed_bits_at(word, 0, 26) < 0 &&
           instruction_at(code + INSTRUCTION_BYTES) == breakpoint;
}

/* In a return's last two instructions the VM has left the frame, and x20 still points to it. NULL
 * anywhere else. Reads only the page of `pc`. */
static inline const void *jit_returning_frame(const uint8_t *pc, const ucontext_t *context)
{
    static const uint32_t ending[] = {0xf940029e, 0xd65f03c0};
    size_t done = is_return(instruction_at(pc)) ? INSTRUCTION_BYTES : 0;
    size_t in_page = (uintptr_t)pc % JIT_PAGE_BYTES;
    bool is_returning = in_page >= done && in_page - done + sizeof ending <= JIT_PAGE_BYTES &&
                        memcmp(pc - done, ending, sizeof ending) == 0;
    return is_returning ? (const void *)context->uc_mcontext.regs[20] : NULL;
}

#endif
