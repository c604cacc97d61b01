#include "arch/injection.h"

#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/x86_64/registers.h"

/* The way back is not sigreturn, which would end an interrupted sleep with EINTR. The last
 * instruction leaves the red zone and jumps in one step, so a signal may come at any point. */
// clang-format off
__asm__(".pushsection .rodata\n"
        INJECTED_LABEL(injected_code)
        "    push %rsi\n"
        "    push %rsi\n"
        "    call 0f\n"
        "    pop %rsp\n"
        "    pop %rax; pop %rcx; pop %rdx; pop %rsi; pop %rdi\n"
        "    pop %r8; pop %r9; pop %r10; pop %r11\n"
        "    popfq\n"
        "    ret $128\n"
        INJECTED_LABEL(injected_run)
        "0:  push %rbx\n"
        "    sub $16, %rsp\n"
        "    mov %rdi, %rbx\n"
        "1:  mov 56(%rbx), %rax\n"
        "    mov %rax, (%rsp)\n"
        "    mov (%rbx), %r11\n"
        "    mov 8(%rbx), %rdi; mov 16(%rbx), %rsi; mov 24(%rbx), %rdx\n"
        "    mov 32(%rbx), %rcx; mov 40(%rbx), %r8; mov 48(%rbx), %r9\n"
        "    xor %eax, %eax\n"
        "    cmp %rax, 96(%rbx)\n"
        "    je 4f\n"
        "    call *%r11\n"
        "    mov 64(%rbx), %rcx\n"
        "    jrcxz 2f\n"
        "    mov %rax, (%rcx)\n"
        "2:  mov 72(%rbx), %rcx\n"
        "    jrcxz 3f\n"
        "    mov %rax, (%rcx)\n"
        "3:  mov 96(%rbx), %rcx\n"
        "    cmp 80(%rbx), %eax\n"
        "    cmove 88(%rbx), %rcx\n"
        "    mov %rcx, %rbx\n"
        "    jmp 1b\n"
        "4:  add $16, %rsp\n"
        "    pop %rbx\n"
        "    jmp *%r11\n"
        INJECTED_LABEL(injected_copy)
        "    mov (%rsi), %eax\n"
        "    mov %eax, (%rdi)\n"
        "    ret\n"
        INJECTED_LABEL(injected_count_down)
        "    decl (%rdi)\n"
        "    mov (%rdi), %eax\n"
        "    ret\n"
        INJECTED_LABEL(injected_code_end)
        ".popsection\n");
// clang-format on

void traced_prepare(pid_t tid, traced_registers *registers)
{
    (void)tid, (void)registers;
}

bool traced_read(pid_t tid, traced_registers *registers)
{
    return !ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS,
                   &(struct iovec){registers, sizeof *registers});
}

bool traced_write(pid_t tid, traced_registers *registers)
{
    return !ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
                   &(struct iovec){registers, sizeof *registers});
}

void traced_save_vectors(pid_t tid)
{
    (void)tid;
}

void traced_restore_vectors(pid_t tid)
{
    (void)tid;
}

void traced_dwarf_registers(const traced_registers *registers,
                            uint64_t values[TRACED_DWARF_REGISTERS])
{
    const traced_registers *r = registers;
    const uint64_t ordered[TRACED_DWARF_REGISTERS] = {
        r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
        r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip};
    memcpy(values, ordered, sizeof ordered);
}

uint64_t traced_call_argument(const traced_registers *registers, size_t index)
{
    const traced_registers *r = registers;
    return (const uint64_t[]){r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}[index];
}

void traced_repeat_call(traced_registers *registers, long number)
{
    const uint64_t instruction_bytes = 2;
    registers->rax = (uint64_t)number;
    registers->rip -= instruction_bytes;
}

uint64_t way_back_address(const traced_registers *registers)
{
    return registers->rsp - RED_ZONE_BYTES - sizeof(struct way_back);
}

struct way_back way_back_to(const traced_registers *registers)
{
    const traced_registers *r = registers;
    return (struct way_back){
        {r->rax, r->rcx, r->rdx, r->rsi, r->rdi, r->r8, r->r9, r->r10, r->r11}, r->eflags, r->rip};
}

void traced_divert(traced_registers *registers, uint64_t code, uint64_t steps, uint64_t sp)
{
    const uint64_t direction_flag = 1 << 10, alignment = 16;
    registers->rsi = way_back_address(registers);
    registers->rdi = steps;
    registers->rsp = sp & -alignment;
    registers->rip = code;
    registers->eflags &= ~direction_flag;
    registers->orig_rax = UINT64_MAX; /* or the kernel would step back to repeat a call */
}
