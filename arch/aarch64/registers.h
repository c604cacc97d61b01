/* The registers that unwinding follows, and where to find them. bp is x29. */
#ifndef ARCH_AARCH64_REGISTERS_H
#define ARCH_AARCH64_REGISTERS_H

#include <signal.h>
#include <ucontext.h>

#include "arch/aarch64/instructions.h"
#include "arch/frame.h"

#define LIBUNWIND_FILE "libunwind-aarch64.so.8"
#define LIBUNWIND_SEARCH_TABLE "_Uaarch64_dwarf_search_unwind_table"

/* As unwind tables and libunwind number them. */
enum {
    DWARF_BP = 29,
    DWARF_RETURN,
    DWARF_SP,
    DWARF_PC,
    DWARF_REGISTER_COUNT
};

enum {
    HAS_LINK_REGISTER = true,
    STACK_ALIGNMENT = 16,
    RED_ZONE_BYTES = 0,
    SIGNAL_CONTEXT_OFFSET = sizeof(siginfo_t), /* from the sp with which a handler returns */
    SIGNAL_RETURN_BYTES = 2 * INSTRUCTION_BYTES,
};

/* A return address as it was saved, without any signature. The instruction is `xpaclri`, which does
 * nothing on a processor that does not sign. */
static inline uintptr_t code_address(uintptr_t word)
{
    register uintptr_t link __asm__("x30") = word;
    __asm__("hint 7" : "+r"(link));
    return link;
}

/* The general registers, sp and pc lie in the order of their numbers. */
static inline const unsigned long long *context_register(const ucontext_t *context,
                                                         int dwarf_number)
{
    return (const unsigned long long *)((const char *)&context->uc_mcontext +
                                        sizeof context->uc_mcontext.fault_address) +
           dwarf_number;
}

/* 0 when it is not known, which is in every frame but an interrupted one. */
static inline uintptr_t link_register(const struct registers *registers)
{
    return registers->context ? *context_register(registers->context, DWARF_RETURN) : 0;
}

/* The kernel's code that a signal handler returns to has no unwind table. This is where it would
 * begin, for a frame at `address`: a return address less one, or an interrupted instruction. */
static inline uintptr_t signal_return_candidate(uintptr_t address)
{
    return (address + 1) & ~(uintptr_t)(INSTRUCTION_BYTES - 1);
}

static inline bool code_is_signal_return(uintptr_t code)
{
    const uint32_t load_rt_sigreturn = 0xd2801168;
    return instruction_at((void *)code) == load_rt_sigreturn &&
           instruction_at((void *)(code + INSTRUCTION_BYTES)) == SYSTEM_CALL_WORD;
}

static inline struct registers registers_of_context(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    return (struct registers){machine->pc, machine->sp, machine->regs[DWARF_BP], true, context};
}

enum {
    WORDS_FROM_SAVED_PC = 1 /* that is_saved_pc reads */
};

/* Whether a word of a stack may be the pc in the context of a signal. */
static inline bool is_saved_pc(const uintptr_t *word)
{
    return *word % INSTRUCTION_BYTES == 0;
}

/* What a system call that the signal ended is about to return. */
static inline long context_call_result(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[0];
}

/* Those of the caller of a running function, from its __builtin_frame_address(0). That does not
 * tell sp. */
static inline struct registers registers_above(const void *frame)
{
    const uintptr_t *saved = frame;
    return (struct registers){.bp = saved[0], .pc = code_address(saved[1])};
}

/* The registers of the function that this is written in. Claiming the link register makes it save
 * its return address first. */
#define REGISTERS_HERE(registers)                                                                  \
    __asm__ volatile("adr %0, .; mov %1, sp; mov %2, x29"                                          \
                     : "=r"((registers).pc), "=r"((registers).sp), "=r"((registers).bp)            \
                     :                                                                             \
                     : "x30")

/* Where a walk begins that wants the callers of `frame`, which is that of a function of ours. It
 * must pass our own frames, since only their tables know their sizes. */
#define REGISTERS_TO_UNWIND_FROM(start, frame)                                                     \
    do {                                                                                           \
        (start) = (struct registers){.pc_is_exact = true};                                         \
        REGISTERS_HERE(start);                                                                     \
    } while (0)

/* For an entry point. */
#define CALLERS_SP() ((uintptr_t)__builtin_dwarf_cfa())
#define CALLERS_BP() (*(const uintptr_t *)__builtin_frame_address(0))

/* Unlike __builtin_frame_address, this needs no frame to be made. */
static inline uintptr_t stack_pointer(void)
{
    uintptr_t sp;
    __asm__ volatile("mov %0, sp" : "=r"(sp));
    return sp;
}

/* Where the function of a context from makecontext will return to. */
static inline uintptr_t context_return_address(const ucontext_t *context)
{
    return context->uc_mcontext.regs[DWARF_RETURN];
}

#endif
