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

/* Defines `name`, of the type of `like`, which calls function(first argument, return address) and
 * changes no register that a call may keep. That suits the hook on a leaf function, since callers
 * in its own file may keep values in whichever registers it does not use. */
#define CALL_KEEPING_REGISTERS(name, function, like)                                               \
    __typeof__(like) name;                                                                         \
    KEEP_REGISTERS(name, "mov x1, x30; bl " #function)
/* The same, but it passes on all its arguments, and the result if `has_result` is 1. */
#define PASS_KEEPING_REGISTERS(name, function, has_result)                                         \
    __typeof__(function) name;                                                                     \
    KEEP_REGISTERS(name, "bl " #function "; .if " #has_result "; str x0, [x29, 16]; .endif")

#define KEEP_REGISTERS(name, call)                                                                 \
    ASSEMBLY_FUNCTION(name,                                                                        \
        OPEN_FRAME(176)                                                                            \
        ".irp n," EACH_SCRATCH "; str x\\n, [sp, 16 + 8 * \\n]; .endr\n"                           \
        ".cfi_def_cfa_register x29; sub sp, sp, 512\n"                                             \
        ".irp n," EACH_VECTOR "; str q\\n, [sp, 16 * \\n]; .endr\n"                                \
        call "\n"                                                                                  \
        ".irp n," EACH_VECTOR "; ldr q\\n, [sp, 16 * \\n]; .endr\n"                                \
        "mov sp, x29\n"                                                                            \
        ".irp n," EACH_SCRATCH "; ldr x\\n, [sp, 16 + 8 * \\n]; .endr\n"                           \
        CLOSE_FRAME(176)                                                                           \
        "ret\n")
#define EACH_SCRATCH "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,18"
#define EACH_VECTOR EACH_SCRATCH ",16,17,19,20,21,22,23,24,25,26,27,28,29,30,31"
// clang-format on

#endif
