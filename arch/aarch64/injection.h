/* The types of arch/injection.h on AArch64. */
#ifndef ARCH_AARCH64_INJECTION_H
#define ARCH_AARCH64_INJECTION_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#define INJECTION_MACHINE EM_AARCH64

enum {
    TRACED_DWARF_REGISTERS = 32,
    CALL_NUMBER_REGISTER = 8,
};

/* In a system call, `machine` is as the call leaves it: x0 is its result, or the kernel's note. */
typedef struct {
    struct user_regs_struct machine;
    uint64_t thread_pointer;
    long call;
    uint64_t first_argument;
    uint64_t is_rewound;
} traced_registers;

/* As much of a signal's frame as rt_sigreturn reads. The injected code fills in the rest. */
struct way_back {
    _Alignas(16) char signal_stack_and_mask[312];
    struct user_regs_struct machine;
    uint64_t padding;
    uint32_t vectors_magic, vectors_bytes;
    uint64_t vectors[65];
    uint64_t end[2];
};

static inline uint64_t traced_pc(const traced_registers *registers)
{
    return registers->machine.pc;
}

static inline uint64_t traced_sp(const traced_registers *registers)
{
    return registers->machine.sp;
}

static inline uint64_t traced_thread_pointer(const traced_registers *registers)
{
    return registers->thread_pointer;
}

/* The system call that the thread was stopped in, or -1. */
static inline long traced_call(const traced_registers *registers)
{
    return registers->call;
}

/* That call's result, or the kernel's note to itself that the call is to be made again. */
static inline long traced_result(const traced_registers *registers)
{
    return (long)registers->machine.regs[0];
}

static inline void traced_set_result(traced_registers *registers, long result)
{
    registers->machine.regs[0] = (uint64_t)result;
}

/* Whether we have moved it back to that call, so that the kernel has forgotten the call. */
static inline bool traced_is_rewound(const traced_registers *registers)
{
    return registers->is_rewound;
}

#endif
