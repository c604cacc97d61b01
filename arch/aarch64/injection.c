#include "arch/injection.h"

#include <signal.h>
#include <sys/syscall.h>

#include "arch/aarch64/registers.h"
#include "arch/aarch64/thunk.h"

_Static_assert(offsetof(struct way_back, machine) ==
                       SIGNAL_CONTEXT_OFFSET + offsetof(ucontext_t, uc_mcontext.regs) &&
                   offsetof(struct way_back, vectors) == 600 &&
                   SIGNAL_CONTEXT_OFFSET + offsetof(ucontext_t, uc_stack) == 144 &&
                   SIGNAL_CONTEXT_OFFSET + offsetof(ucontext_t, uc_sigmask) == 168 &&
                   SYS_sigaltstack == 132 && SYS_rt_sigprocmask == 135 && SYS_rt_sigreturn == 139,
               "the numbers in the code below");

/* A jump needs a register, so only rt_sigreturn can restore them all. It also sets the signal stack
 * and mask, so the frame is given the present ones. The kernel ignores what a tracer writes to x7
 * during a system call, so the last call is made with the thread's own, from x20. */
// clang-format off
__asm__(".pushsection .rodata\n.balign 4\n"
        INJECTED_LABEL(injected_code)
        "    mov x19, x1; mov x20, x7\n"
        "    add x2, x19, 600\n"
        "    mrs x3, fpsr; mrs x4, fpcr; stp w3, w4, [x2], 8\n"
        "    .irp n," EACH_VECTOR "; str q\\n, [x2, 16 * \\n]; .endr\n"
        "    bl 0f\n"
        "    mov x0, 0; add x1, x19, 144; mov x8, 132; svc 0\n"
        "    mov x0, 0; mov x1, 0; add x2, x19, 168; mov x3, 8; mov x8, 135; svc 0\n"
        "    mov sp, x19; mov x8, 139; svc 0\n"
        INJECTED_LABEL(injected_run)
        "0:  hint 34\n"
        "    stp x19, x30, [sp, -16]!\n"
        "    mov x19, x0\n"
        "1:  ldp x16, x0, [x19]; ldp x1, x2, [x19, 16]; ldp x3, x4, [x19, 32]\n"
        "    ldp x5, x6, [x19, 48]\n"
        "    ldr x9, [x19, 96]\n"
        "    cbz x9, 4f\n"
        "    blr x16\n"
        "    ldp x9, x10, [x19, 64]\n"
        "    cbz x9, 2f\n"
        "    stlr x0, [x9]\n"
        "2:  cbz x10, 3f\n"
        "    stlr x0, [x10]\n"
        "3:  ldp x9, x10, [x19, 80]; ldr x11, [x19, 96]\n"
        "    cmp w0, w9\n"
        "    csel x19, x10, x11, eq\n"
        "    b 1b\n"
        "4:  ldp x19, x30, [sp], 16\n"
        "    mov x7, x20\n"
        "    br x16\n"
        INJECTED_LABEL(injected_copy)
        "    hint 34\n"
        "    ldar w9, [x1]; stlr w9, [x0]; mov w0, w9\n"
        "    ret\n"
        INJECTED_LABEL(injected_count_down)
        "    hint 34\n"
        "    ldr w9, [x0]; sub w9, w9, 1; str w9, [x0]; mov w0, w9\n"
        "    ret\n"
        INJECTED_LABEL(injected_code_end)
        ".popsection\n");
// clang-format on

uint64_t way_back_address(const traced_registers *registers)
{
    return (traced_sp(registers) - sizeof(struct way_back)) & -(uint64_t)STACK_ALIGNMENT;
}

/* rt_sigreturn forgets how long a sleep had left, so the sleep begins again. */
struct way_back way_back_to(const traced_registers *registers)
{
    struct way_back way = {.machine = registers->machine,
                           .vectors_magic = FPSIMD_MAGIC,
                           .vectors_bytes = sizeof(struct fpsimd_context)};
    if (registers->call >= 0)
        way.machine.regs[CALL_NUMBER_REGISTER] = (uint64_t)registers->call;
    return way;
}

void traced_divert(traced_registers *registers, uint64_t code, uint64_t steps, uint64_t sp)
{
    const uint64_t branch_type = 3 << 10; /* would make the first instruction need a landing pad */
    registers->machine.regs[1] = way_back_address(registers);
    registers->machine.regs[0] = steps;
    registers->machine.sp = sp & -(uint64_t)STACK_ALIGNMENT;
    registers->machine.pc = code;
    registers->machine.pstate &= ~branch_type;
    registers->call = -1;
}
