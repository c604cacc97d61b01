/* In assembly, because C cannot name the stack pointer at a call. */
#include "arch/x86_64/thunk.h"

__asm__(".text\n"
        ".hidden thunk_call\n"
        ".globl thunk_call\n"
        ".type thunk_call, @function\n"
        "thunk_call:\n"
        "    .cfi_startproc\n"
        "    push $0\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    mov %rsp, (%rdx)\n"
        "    call *%rsi\n"
        "    pop %rdx\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size thunk_call, .-thunk_call\n");
