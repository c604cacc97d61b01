/* The only machine code that attaching needs is an interpreter for lists of calls. All else is
 * data, so that it is the same on every processor. */
#ifndef ARCH_X86_64_INJECTION_H
#define ARCH_X86_64_INJECTION_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#define INJECTION_MACHINE EM_X86_64

enum {
    STEP_ARGUMENTS = 7,
    STEP_RESULTS = 2,
    TRACED_DWARF_REGISTERS = 17,
};

/* One call. All addresses are the other process's. */
struct step {
    uint64_t function;
    uint64_t arguments[STEP_ARGUMENTS];
    uint64_t results[STEP_RESULTS]; /* where the result is stored, as a whole word; 0 for nowhere */
    uint64_t when, then; /* the step that follows when the result's low 32 bits are `when` */
    /* The one that follows otherwise. With 0 this is a tail call of at most six arguments, after
     * which no step is read again. */
    uint64_t next;
};

/* It works at any address, and keeps the vector registers if what it calls does. */
extern const uint8_t injected_code[], injected_code_end[];
/* Its functions: long run(struct step *first), int copy(int *to, const int *from), which returns
 * the value, and int count_down(int *counter), which returns what is left. */
extern const uint8_t injected_run[], injected_copy[], injected_count_down[];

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

/* In the order of unwind tables. */
void traced_dwarf_registers(const traced_registers *registers,
                            uint64_t values[TRACED_DWARF_REGISTERS]);

/* The system call that the thread was stopped in, or -1. */
static inline long traced_call(const traced_registers *registers)
{
    return (long)registers->orig_rax;
}

/* Of that call, counted from 0. */
uint64_t traced_call_argument(const traced_registers *registers, size_t index);

/* That call's result, or the kernel's note to itself that the call is to be made again. */
static inline long traced_result(const traced_registers *registers)
{
    return (long)registers->rax;
}

static inline void traced_set_result(traced_registers *registers, long result)
{
    registers->rax = (uint64_t)result;
}

/* Makes the registers such that the thread's next instruction is that call again, as `number`. */
void traced_repeat_call(traced_registers *registers, long number);

/* Where on the thread's stack its way back lies. All below that is free. */
uint64_t way_back_address(const traced_registers *registers);
struct way_back way_back_to(const traced_registers *registers);
/* Makes the thread run `steps` on the stack below `sp`, and then take its way back. `code` is where
 * injected_code lies. */
void traced_divert(traced_registers *registers, uint64_t code, uint64_t steps, uint64_t sp);

#endif
