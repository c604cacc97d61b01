/* The registers that unwinding follows, and where to find them. */
#ifndef ARCH_X86_64_REGISTERS_H
#define ARCH_X86_64_REGISTERS_H

#include "arch/frame.h"

#define LIBUNWIND_FILE "libunwind-x86_64.so.8"
#define LIBUNWIND_SEARCH_TABLE "_Ux86_64_dwarf_search_unwind_table"

/* As unwind tables and libunwind number them. */
enum {
    DWARF_BP = 6,
    DWARF_SP = 7,
    DWARF_PC = 16,
    DWARF_REGISTER_COUNT,
    DWARF_RETURN = DWARF_PC
};

enum {
    HAS_LINK_REGISTER = false,
    STACK_ALIGNMENT = 8,
    RED_ZONE_BYTES = 128,      /* below sp, and still the function's own */
    SIGNAL_CONTEXT_OFFSET = 0, /* from the sp with which a handler returns */
    SIGNAL_RETURN_BYTES = 1,
};

/* A return address as it was saved, without any signature. */
static inline uintptr_t code_address(uintptr_t word)
{
    return word;
}

static inline uintptr_t link_register(const struct registers *registers)
{
    (void)registers;
    return 0;
}

/* Unwind tables describe the code that a signal handler returns to, so none need be recognised. */
static inline uintptr_t signal_return_candidate(uintptr_t address)
{
    (void)address;
    return 0;
}

static inline bool code_is_signal_return(uintptr_t code)
{
    (void)code;
    return false;
}

static inline const greg_t *context_register(const ucontext_t *context, int dwarf_number)
{
    static const int places[DWARF_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return &context->uc_mcontext.gregs[places[dwarf_number]];
}

static inline struct registers registers_of_context(const ucontext_t *context)
{
    return (struct registers){(uintptr_t)*context_register(context, DWARF_PC),
                              (uintptr_t)*context_register(context, DWARF_SP),
                              (uintptr_t)*context_register(context, DWARF_BP), true, context};
}

enum {
    WORDS_FROM_SAVED_PC = REG_CSGSFS - REG_RIP + 1 /* that is_saved_pc reads */
};

/* Whether a word of a stack looks like the pc in the context of a signal. */
static inline bool is_saved_pc(const uintptr_t *word)
{
    const uint16_t user_code_segment = 0x33;
    return (uint16_t)word[REG_CSGSFS - REG_RIP] == user_code_segment;
}

/* What a system call that the signal ended is about to return. */
static inline long context_call_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

/* Those of the caller of a running function, from its __builtin_frame_address(0). */
static inline struct registers registers_above(const void *frame)
{
    const uintptr_t *saved = frame;
    return (struct registers){.bp = saved[0], .pc = saved[1], .sp = (uintptr_t)(saved + 2)};
}

/* Where a walk begins that wants the callers of `frame`, which is that of a function of ours. */
#define REGISTERS_TO_UNWIND_FROM(registers, frame) ((registers) = registers_above(frame))

/* For an entry point. Asking for the frame's address makes the compiler keep a frame pointer. */
#define CALLERS_SP() ((uintptr_t)__builtin_dwarf_cfa())
#define CALLERS_BP() (registers_above(__builtin_frame_address(0)).bp)

/* The registers of the function that this is written in. */
#define REGISTERS_HERE(registers)                                                                  \
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"                              \
                     : "=r"((registers).pc), "=m"((registers).sp), "=m"((registers).bp))

/* Unlike __builtin_frame_address, this needs no frame to be made. */
static inline uintptr_t stack_pointer(void)
{
    uintptr_t sp;
    __asm__("mov %%rsp, %0" : "=r"(sp));
    return sp;
}

/* Where the function of a context from makecontext will return to. */
static inline uintptr_t context_return_address(const ucontext_t *context)
{
    return *(const uintptr_t *)*context_register(context, DWARF_SP);
}

#endif
