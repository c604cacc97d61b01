/* The code that rt-record puts into a running process, and a traced thread's registers. The only
 * machine code that attaching needs is an interpreter for lists of calls. All else is data, so that
 * it is the same on every processor. */
#ifndef ARCH_INJECTION_H
#define ARCH_INJECTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __aarch64__
#include "arch/aarch64/injection.h"
#else
#include "arch/x86_64/injection.h"
#endif

enum {
    STEP_ARGUMENTS = 7,
    STEP_RESULTS = 2,
};

/* What the kernel leaves as the result of a call that it will make again. */
enum {
    RESTART_UNLESS_HANDLER_FORBIDS = -512,
    RESTART_ALWAYS = -513,
    RESTART_UNLESS_HANDLED = -514,
    RESTART_WITH_TIME_LEFT = -516,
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

_Static_assert(offsetof(struct step, results) == 64 && offsetof(struct step, next) == 96,
               "the offsets in the injected code");

#define INJECTED_LABEL(name) ".hidden " #name "\n.globl " #name "\n" #name ":\n"

/* Notes what stopping the thread will hide. It comes just before that, and traced_read after. */
void traced_prepare(pid_t tid, traced_registers *registers);
bool traced_read(pid_t tid, traced_registers *registers);
bool traced_write(pid_t tid, traced_registers *registers);

/* Keeps what a system call would destroy of a thread's vector registers, for one thread. */
void traced_save_vectors(pid_t tid);
void traced_restore_vectors(pid_t tid);

/* In the order of unwind tables. */
void traced_dwarf_registers(const traced_registers *registers,
                            uint64_t values[TRACED_DWARF_REGISTERS]);
/* Of the system call that the thread was stopped in, counted from 0. */
uint64_t traced_call_argument(const traced_registers *registers, size_t index);
/* Makes the registers such that the thread's next instruction is that call again, as `number`. */
void traced_repeat_call(traced_registers *registers, long number);

/* Where on the thread's stack its way back lies. All below that is free. */
uint64_t way_back_address(const traced_registers *registers);
struct way_back way_back_to(const traced_registers *registers);
/* Makes the thread run `steps` on the stack below `sp`, and then take its way back. `code` is where
 * injected_code lies. */
void traced_divert(traced_registers *registers, uint64_t code, uint64_t steps, uint64_t sp);

#endif
