/* The types of arch/injection.h on x86-64. */
#ifndef ARCH_X86_64_INJECTION_H
#define ARCH_X86_64_INJECTION_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#define INJECTION_MACHINE EM_X86_64

enum {
    TRACED_DWARF_REGISTERS = 17,
};

typedef struct user_regs_struct traced_registers;

/* What a diverted thread needs to go back by itself. */
struct way_back {
    uint64_t scratch[9];
    uint64_t flags, pc;
};

static inline uint64_t traced_pc(const traced_registers *registers)
{
    return registers->rip;
}

static inline uint64_t traced_sp(const traced_registers *registers)
{
    return registers->rsp;
}

static inline uint64_t traced_thread_pointer(const traced_registers *registers)
{
    return registers->fs_base;
}

/* The system call that the thread was stopped in, or -1. */
static inline long traced_call(const traced_registers *registers)
{
    return (long)registers->orig_rax;
}

/* That call's result, or the kernel's note to itself that the call is to be made again. */
static inline long traced_result(const traced_registers *registers)
{
    return (long)registers->rax;
}

static inline void traced_set_result(traced_registers *registers, long result)
{
    registers->rax = (uint64_t)result;
}

/* Whether we have moved it back to that call, so that the kernel has forgotten the call. */
static inline bool traced_is_rewound(const traced_registers *registers)
{
    (void)registers;
    return false;
}

#endif
