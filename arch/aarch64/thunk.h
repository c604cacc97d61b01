/* Hooks that C cannot write. `hint 34` is a landing pad for indirect calls. */
#ifndef ARCH_AARCH64_THUNK_H
#define ARCH_AARCH64_THUNK_H

#define ASSEMBLY_FUNCTION(name, body)                                                              \
    __asm__(".text\n.balign 16\n.hidden " #name "\n.globl " #name "\n.type " #name                 \
            ", %function\n" #name ":\n"                                                            \
            ".cfi_startproc\nhint 34\n" body ".cfi_endproc\n.size " #name ", .-" #name "\n")

#define OPEN_FRAME(bytes)                                                                          \
    "stp x29, x30, [sp, -" #bytes "]!\n"                                                           \
    ".cfi_def_cfa_offset " #bytes "; .cfi_offset x29, -" #bytes "; .cfi_offset x30, 8 - " #bytes   \
    "\n"                                                                                           \
    "mov x29, sp\n"

#define CLOSE_FRAME(bytes)                                                                         \
    "ldp x29, x30, [sp], " #bytes "\n"                                                             \
    ".cfi_def_cfa sp, 0; .cfi_restore x29; .cfi_restore x30\n"

/* Defines `name`, which calls `before` and then jumps to `target`, so that this sees the original
 * caller. It keeps three arguments. */
// clang-format off
#define CALL_THEN_JUMP(name, before, target)                                                       \
    __typeof__(target) name;                                                                       \
    ASSEMBLY_FUNCTION(name,                                                                        \
        OPEN_FRAME(48)                                                                             \
        "stp x0, x1, [sp, 16]; str x2, [sp, 32]\n"                                                 \
        "bl " #before "\n"                                                                         \
        "ldp x0, x1, [sp, 16]; ldr x2, [sp, 32]\n"                                                 \
        CLOSE_FRAME(48)                                                                            \
        "b " #target "\n")
// clang-format on

#endif
