#include "arch/trampolines.h"

/* clang-format off */
DEFINE_TRAMPOLINES(
    "hint 34\n"
    "stp x0, x30, [sp, -16]!\n"
    ".cfi_def_cfa_offset 16; .cfi_offset x30, -8\n"
    "adrp x16, trampoline_targets+.Ltarget\n"
    "ldr x16, [x16, :lo12:trampoline_targets+.Ltarget]\n"
    "blr x16\n"
    "ldp x16, x30, [sp], 16\n"
    ".cfi_def_cfa_offset 0; .cfi_restore x30\n"
    "ret\n"
    "nop\n");
/* clang-format on */
