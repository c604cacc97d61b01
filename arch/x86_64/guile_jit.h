/* What arch/guile_jit.h is on x86-64. The JIT keeps the thread in rbx and the frame in r12. The
 * caller checks that the bytes can be read. */
#ifndef ARCH_X86_64_GUILE_JIT_H
#define ARCH_X86_64_GUILE_JIT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "arch/x86_64/code.h"

enum {
    JIT_FRAME_WORDS = 10,     /* three saved registers, and a primitive's arguments */
    JIT_ARGUMENT_BYTES = 128, /* from storing `ip` to the end of the call into C */
    JIT_PUSH_BYTES = 41,      /* from loading a return address to the end of the Scheme call */
    JIT_TRAMPOLINE_BYTES = 512,
    JIT_PATTERN_BYTES = 14, /* the most that is read at `code` */
    JIT_BRANCH_BYTES = 1 << 20,
    JIT_PAGE_BYTES = 4096,
    JIT_ENTRY_CALL_BYTES = LONGEST_FIXED_CALL,
    JIT_FRAME_END_WORDS = 1, /* from the return address of the way in to its caller's sp */
};

/* The variable that the call before `return_address` goes through, or 0. */
static inline uintptr_t jit_entry_variable(uintptr_t return_address)
{
    struct fixed_call call = fixed_call_before((const uint8_t *)return_address, return_address);
    return call.is_through_slot ? call.target : 0;
}

/* Of the three trampolines that begin at `start`; `start` when they look otherwise. */
static inline uintptr_t jit_trampolines_end(uintptr_t start)
{
    static const uint8_t last_store[] = {0x4c, 0x89, 0x6b, 0x08}; /* then a jump */
    const uint8_t *last =
        memmem((void *)start, JIT_TRAMPOLINE_BYTES, last_store, sizeof last_store);
    return last ? (uintptr_t)last + sizeof last_store + 5 : start;
}

/* A constant that becomes the thread's `ip`, or a new frame's return address. */
struct jit_store {
    uint64_t constant; /* 0 for other code */
    bool is_return_address;
};

/* `mov $constant, %reg; mov %reg, 8(%base)`, where the base is the thread or a new frame (rcx). */
static inline struct jit_store jit_store_at(const uint8_t *code)
{
    size_t size = (code[0] & 0xfe) == 0x48 ? 8 : 4;
    const uint8_t *opcode = code + (size == 8 || code[0] == 0x41);
    const uint8_t *store = opcode + 1 + size;
    unsigned destination = store[2] & 0xc7;
    struct jit_store found = {.is_return_address = destination == 0x41};
    if ((*opcode & 0xf8) == 0xb8 && (store[0] & 0xfb) == 0x48 && store[1] == 0x89 &&
        store[3] == 8 && (destination == 0x43 || destination == 0x41) &&
        (store[2] >> 3 & 7) == (*opcode & 7))
        memcpy(&found.constant, opcode + 1, size);
    return found;
}

/* The slow path that a conditional jump at `code` leads to, or NULL. */
static inline const uint8_t *jit_slow_path(const uint8_t *code)
{
    uint32_t distance;
    memcpy(&distance, code + 2, sizeof distance);
    bool is_branch = code[0] == 0x0f && (code[1] & 0xf0) == 0x80 && distance <= JIT_BRANCH_BYTES;
    return is_branch ? code + 6 + distance : NULL;
}

/* A procedure's last slow path jumps back, and is followed by a breakpoint and padding. */
static inline bool jit_is_last_jump(const uint8_t *code)
{
    return code[0] == 0xe9 && code[4] == 0xff && code[5] == 0xcc &&
           ((uintptr_t)(code + 6) % 16 == 0 || code[6] == 0);
}

/* In a return's last three instructions the VM has left the frame, and a register still points to
 * it. NULL anywhere else. Reads only the page of `pc`. */
static inline const void *jit_returning_frame(const uint8_t *pc, const ucontext_t *context)
{
    static const uint8_t ending[] = {0x4d, 0x8b, 0x1c, 0x24, 0x49, 0x53, 0xc3};
    size_t done = *pc == 0x49 ? 4 : *pc == 0xc3 ? 6 : 0;
    size_t in_page = (uintptr_t)pc % JIT_PAGE_BYTES;
    bool is_returning = in_page >= done && in_page - done + sizeof ending <= JIT_PAGE_BYTES &&
                        memcmp(pc - done, ending, sizeof ending) == 0;
    return is_returning ? (const void *)context->uc_mcontext.gregs[REG_R12] : NULL;
}

#endif
