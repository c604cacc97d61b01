#include "arch/x86_64/trampolines.h"

#define TEXT_OF(number) #number
#define REPEAT(count) ".rept " TEXT_OF(count) "\n"

uintptr_t trampoline_targets[TRAMPOLINE_COUNT];

/* clang-format off */
__asm__(".text\n"
        ".balign 16\n"
        ".hidden trampolines\n"
        ".globl trampolines\n"
        ".type trampolines, @function\n"
        "trampolines:\n"
        ".set .Ltarget, 0\n"
        REPEAT(TRAMPOLINE_COUNT)
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    push %rdi\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    call *trampoline_targets+.Ltarget(%rip)\n"
        "    pop %rcx\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        "    .balign 16\n"
        "    .set .Ltarget, .Ltarget+8\n"
        ".endr\n"
        ".size trampolines, .-trampolines\n");
/* clang-format on */
