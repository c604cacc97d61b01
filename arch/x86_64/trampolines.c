#include "arch/trampolines.h"

/* clang-format off */
DEFINE_TRAMPOLINES(
    "endbr64\n"
    "push %rdi\n"
    ".cfi_adjust_cfa_offset 8\n"
    "call *trampoline_targets+.Ltarget(%rip)\n"
    "pop %rcx\n"
    ".cfi_adjust_cfa_offset -8\n"
    "ret\n");
/* clang-format on */
