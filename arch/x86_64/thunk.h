/* Hooks that C cannot write. */
#ifndef ARCH_X86_64_THUNK_H
#define ARCH_X86_64_THUNK_H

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

/* Defines `name`, of the type of `like`, which calls function(first argument, return address) and
 * changes no register. That suits the hook on a leaf function, since callers in its own file may
 * keep values in whichever registers it does not use. Their stack need not be aligned either. */
#define CALL_KEEPING_REGISTERS(name, function, like)                                               \
    __typeof__(like) name;                                                                         \
    KEEP_REGISTERS(name, "mov 8(%rbp), %rsi; call " #function)
/* The same, but it passes on all its arguments, and the result if `has_result` is 1. */
#define PASS_KEEPING_REGISTERS(name, function, has_result)                                         \
    __typeof__(function) name;                                                                     \
    KEEP_REGISTERS(name, "call " #function "; .if " #has_result "; mov %rax, -8(%rbp); .endif")

#define KEEP_REGISTERS(name, call)                                                                 \
    __asm__(".text\n.hidden " #name "\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
            ".cfi_startproc\n"                                                                     \
            "endbr64\n"                                                                            \
            "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16\n"                           \
            "mov %rsp, %rbp; .cfi_def_cfa_register %rbp\n"                                         \
            ".irp each, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11; push %\\each; .endr\n"          \
            "and $-16, %rsp; sub $256, %rsp\n"                                                     \
            ".irp n," EACH_VECTOR "; movaps %xmm\\n, 16 * \\n(%rsp); .endr\n" call "\n"            \
            ".irp n," EACH_VECTOR "; movaps 16 * \\n(%rsp), %xmm\\n; .endr\n"                      \
            "lea -72(%rbp), %rsp\n"                                                                \
            ".irp each, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax; pop %\\each; .endr\n"           \
            "pop %rbp; .cfi_def_cfa %rsp, 8\n"                                                     \
            "ret\n"                                                                                \
            ".cfi_endproc\n.size " #name ", .-" #name "\n")
#define EACH_VECTOR "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"

#endif
