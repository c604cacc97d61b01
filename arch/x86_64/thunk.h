/* Ways of calling a function that C does not have. */
#ifndef ARCH_X86_64_THUNK_H
#define ARCH_X86_64_THUNK_H

#include <stdint.h>

/* Stores the stack pointer of its own frame in `*position`, and returns function(argument). */
void *thunk_call(void *argument, void *(*function)(void *), uintptr_t *position);

/* Calls function(argument) with its stack starting at `top`. */
void call_on_stack(void *argument, void (*function)(void *), void *top);

/* Defines `name`, which calls `before` and then jumps to `target`, so that this sees the original
 * caller. It keeps three arguments. */
#define CALL_THEN_JUMP(name, before, target)                                                       \
    __typeof__(target) name;                                                                       \
    __asm__(".text\n.hidden " #name "\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\n"                                                                     \
            "endbr64\n"                                                                            \
            "push %rdi; .cfi_adjust_cfa_offset 8\n"                                                \
            "push %rsi; .cfi_adjust_cfa_offset 8\n"                                                \
            "push %rdx; .cfi_adjust_cfa_offset 8\n"                                                \
            "call " #before "\n"                                                                   \
            "pop %rdx; .cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rsi; .cfi_adjust_cfa_offset -8\n"                                                \
            "pop %rdi; .cfi_adjust_cfa_offset -8\n"                                                \
            "jmp " #target "@PLT\n"                                                                \
            ".cfi_endproc\n.size " #name ", .-" #name "\n")

#endif
