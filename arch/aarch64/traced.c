/* A traced thread's registers. Before the kernel shows them it forgets the system call, and moves
 * the thread back to one that it will make again. So the call is read before the stop. */
#include <errno.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "arch/aarch64/registers.h"
#include "arch/injection.h"

enum {
    CALL_ARGUMENTS = 6,
    VECTORS_ARE_SCALABLE = 1,
};

/* The kernel's user_sve_header, and room for the longest vectors. */
static struct {
    uint32_t size, max_size;
    uint16_t length, max_length, flags, reserved;
    char registers[9 << 10];
} vectors;

static bool move(enum __ptrace_request way, pid_t tid, long set, void *bytes, size_t size)
{
    return ptrace(way, tid, set, &(struct iovec){bytes, size}) == 0;
}

void traced_prepare(pid_t tid, traced_registers *registers)
{
    char text[256], *at;
    registers->call = -1;
    snprintf(text, sizeof text, "/proc/%d/syscall", tid);
    FILE *file = fopen(text, "re");
    if (!file)
        return;
    if (fgets(text, sizeof text, file) && *text != 'r') { /* not "running" */
        registers->call = strtol(text, &at, 10);
        for (int i = 0; i < CALL_ARGUMENTS; i++)
            registers->machine.regs[i] = strtoull(at, &at, 16);
        registers->machine.sp = strtoull(at, &at, 16);
        registers->machine.pc = strtoull(at, &at, 16);
    }
    fclose(file);
}

/* The note that the kernel keeps to itself, which each call always gives alike. */
static long restart_note(const traced_registers *registers)
{
    const unsigned long long *arguments = registers->machine.regs;
    int futex_command = (int)arguments[1] & FUTEX_CMD_MASK;
    switch (registers->call) {
    case SYS_restart_syscall:
    case SYS_nanosleep:
        return RESTART_WITH_TIME_LEFT;
    case SYS_clock_nanosleep:
        return arguments[1] & TIMER_ABSTIME ? RESTART_UNLESS_HANDLED : RESTART_WITH_TIME_LEFT;
    case SYS_futex:
        return (futex_command == FUTEX_WAIT || futex_command == FUTEX_WAIT_BITSET) && arguments[3]
                   ? RESTART_WITH_TIME_LEFT
                   : RESTART_UNLESS_HANDLER_FORBIDS;
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
        return RESTART_UNLESS_HANDLED;
    default:
        return RESTART_UNLESS_HANDLER_FORBIDS;
    }
}

static bool is_same_call(const traced_registers *before, const struct user_regs_struct *now)
{
    return before->call >= 0 && now->regs[CALL_NUMBER_REGISTER] == (uint64_t)before->call &&
           now->sp == before->machine.sp &&
           memcmp(now->regs + 1, before->machine.regs + 1,
                  (CALL_ARGUMENTS - 1) * sizeof *now->regs) == 0;
}

static bool follows_system_call(pid_t tid, uint64_t pc)
{
    return (uint32_t)ptrace(PTRACE_PEEKTEXT, tid, pc - INSTRUCTION_BYTES, 0L) == SYSTEM_CALL_WORD;
}

bool traced_read(pid_t tid, traced_registers *registers)
{
    const traced_registers before = *registers;
    struct user_regs_struct *now = &registers->machine;
    if (!move(PTRACE_GETREGSET, tid, NT_PRSTATUS, now, sizeof *now) ||
        !move(PTRACE_GETREGSET, tid, NT_ARM_TLS, &registers->thread_pointer, sizeof(uint64_t)))
        return false;
    registers->first_argument = before.machine.regs[0];
    bool is_same = is_same_call(&before, now);
    if (is_same && now->pc + INSTRUCTION_BYTES == before.machine.pc) {
        registers->first_argument = now->regs[0];
        now->pc += INSTRUCTION_BYTES;
        traced_set_result(registers, restart_note(registers));
    } else if (!is_same || now->pc != before.machine.pc) {
        /* A call that began since has lost its first argument, so it cannot be made again. */
        bool has_ended = traced_result(registers) != -EINTR && follows_system_call(tid, now->pc);
        registers->call = has_ended ? (long)now->regs[CALL_NUMBER_REGISTER] : -1;
    }
    return true;
}

bool traced_write(pid_t tid, traced_registers *registers)
{
    traced_registers written = *registers;
    long result = traced_result(registers);
    int no_call = -1;
    registers->is_rewound = registers->call >= 0 && result >= RESTART_WITH_TIME_LEFT &&
                            result <= RESTART_UNLESS_HANDLER_FORBIDS;
    if (registers->is_rewound)
        traced_repeat_call(&written,
                           result == RESTART_WITH_TIME_LEFT ? SYS_restart_syscall : written.call);
    return move(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &no_call, sizeof no_call) &&
           move(PTRACE_SETREGSET, tid, NT_PRSTATUS, &written.machine, sizeof written.machine);
}

/* A system call keeps only the first 128 bits of each scalable vector. */
void traced_save_vectors(pid_t tid)
{
    if (!move(PTRACE_GETREGSET, tid, NT_ARM_SVE, &vectors, sizeof vectors))
        vectors.flags = 0;
}

void traced_restore_vectors(pid_t tid)
{
    if (vectors.flags & VECTORS_ARE_SCALABLE)
        move(PTRACE_SETREGSET, tid, NT_ARM_SVE, &vectors, vectors.size);
}

void traced_dwarf_registers(const traced_registers *registers,
                            uint64_t values[TRACED_DWARF_REGISTERS])
{
    memcpy(values, registers->machine.regs, sizeof registers->machine.regs);
    values[DWARF_RETURN] = code_address(values[DWARF_RETURN]);
    values[DWARF_SP] = registers->machine.sp;
}

uint64_t traced_call_argument(const traced_registers *registers, size_t index)
{
    return index ? registers->machine.regs[index] : registers->first_argument;
}

void traced_repeat_call(traced_registers *registers, long number)
{
    registers->machine.regs[0] = registers->first_argument;
    registers->machine.regs[CALL_NUMBER_REGISTER] = (uint64_t)number;
    registers->machine.pc -= INSTRUCTION_BYTES;
}
