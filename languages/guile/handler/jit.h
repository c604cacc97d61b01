/* Machine code from Guile's JIT, which has no unwind tables and no map back to bytecode. It keeps
 * the VM's `ip` current only around calls into C. But it holds bytecode addresses as constants:
 * before each such call, in each slow path, and as the return address of each Scheme call. The next
 * one in the code gives the procedure, and nearly the line. Signal-safe. */
#ifndef LANGUAGES_GUILE_HANDLER_JIT_H
#define LANGUAGES_GUILE_HANDLER_JIT_H

#include <libguile.h>

#include "include/rtprof/plugin.h"

bool guile_step(struct rtprof_step *step);
/* Whether this is where libguile continues after it has called machine code. Never so in 2.2, which
 * has no JIT. */
bool guile_is_return_from_jit(uintptr_t address);

/* A Scheme frame: its place on the VM's stack, and in its bytecode. */
struct guile_position {
    const union scm_vm_stack_element *fp;
    uintptr_t ip;
    uintptr_t next_return; /* if the frame returns there, it is a callee that has yet to start */
};

/* Corrects the VM's idea of the innermost frame by the machine code at `pc`. `context` is given
 * when that is the code that was interrupted. */
void guile_locate_in_jit(uintptr_t pc, const ucontext_t *context, struct guile_position *position);

#endif
