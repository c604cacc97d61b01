#include "protocol/filter_judge.h"

#include <linux/seccomp.h>
#include <stddef.h>

#include "arch/arch.h"

enum {
    MAX_STEPS = 1 << 16,
    MAX_OPEN_BRANCHES = 16, /* each has a machine on the host's stack */
};

typedef struct call_argument word;

struct machine {
    size_t next;
    word accumulator, index, memory[BPF_MEMWORDS];
};

static const word anything = {false, 0};

static word exactly(uint32_t value)
{
    return (word){true, value};
}

static word read_call(const struct system_call *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return exactly((uint32_t)call->number);
    if (offset == offsetof(struct seccomp_data, arch))
        return exactly(SYSTEM_CALL_ARCHITECTURE);
    size_t index = (offset - offsetof(struct seccomp_data, args)) / sizeof(uint64_t);
    if (index >= SYSTEM_CALL_ARGUMENTS || !call->arguments[index].is_known)
        return anything;
    /* The low half comes first. */
    return offset % sizeof(uint64_t) ? exactly(0) : call->arguments[index];
}

static word load(const struct machine *machine, struct sock_filter step,
                 const struct system_call *call)
{
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        return read_call(call, step.k);
    case BPF_MEM:
        return machine->memory[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return exactly(sizeof(struct seccomp_data));
    default:
        return exactly(step.k);
    }
}

static word compute(unsigned operation, word left, word right)
{
    uint32_t a = left.value, b = right.value;
    /* libseccomp masks the half of an argument that it does not care about. */
    if (operation == BPF_AND && right.is_known && !b)
        return right;
    if (!left.is_known || !right.is_known)
        return anything;
    switch (operation) {
    case BPF_AND:
        return exactly(a & b);
    case BPF_OR:
        return exactly(a | b);
    case BPF_XOR:
        return exactly(a ^ b);
    case BPF_ADD:
        return exactly(a + b);
    case BPF_SUB:
        return exactly(a - b);
    case BPF_LSH:
        return exactly(a << b % 32);
    case BPF_RSH:
        return exactly(a >> b % 32);
    default:
        return anything;
    }
}

static bool holds(unsigned condition, uint32_t a, uint32_t b)
{
    return condition == BPF_JEQ   ? a == b
           : condition == BPF_JGT ? a > b
           : condition == BPF_JGE ? a >= b
                                  : (a & b) != 0;
}

static word operand_of(const struct machine *machine, struct sock_filter step)
{
    return BPF_SRC(step.code) == BPF_X ? machine->index : exactly(step.k);
}

/* Any step but a jump or a return. */
static void move_data(struct machine *machine, struct sock_filter step,
                      const struct system_call *call)
{
    unsigned class = BPF_CLASS(step.code);
    if (class == BPF_LD)
        machine->accumulator = load(machine, step, call);
    else if (class == BPF_LDX)
        machine->index = load(machine, step, call);
    else if (class == BPF_ST || class == BPF_STX)
        machine->memory[step.k % BPF_MEMWORDS] =
            class == BPF_ST ? machine->accumulator : machine->index;
    else if (class == BPF_ALU)
        machine->accumulator =
            compute(BPF_OP(step.code), machine->accumulator, operand_of(machine, step));
    else if (BPF_MISCOP(step.code) == BPF_TAX)
        machine->index = machine->accumulator;
    else
        machine->accumulator = machine->index;
}

/* Returns whether it may go either way; `other` has then gone the second. */
static bool jump(struct machine *machine, struct sock_filter step, struct machine *other)
{
    word left = machine->accumulator, right = operand_of(machine, step);
    if (BPF_OP(step.code) == BPF_JA) {
        machine->next += step.k;
        return false;
    }
    if (left.is_known && right.is_known) {
        machine->next += holds(BPF_OP(step.code), left.value, right.value) ? step.jt : step.jf;
        return false;
    }
    *other = *machine;
    machine->next += step.jf;
    other->next += step.jt;
    return true;
}

static enum verdict verdict_of(word result)
{
    uint32_t action = result.is_known ? result.value & SECCOMP_RET_ACTION_FULL : SECCOMP_RET_KILL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return VERDICT_ALLOWS;
    return action == SECCOMP_RET_ERRNO ? VERDICT_FAILS : VERDICT_KILLS;
}

enum verdict filter_judge(const struct sock_fprog *filter, const struct system_call *call)
{
    struct machine machines[MAX_OPEN_BRANCHES + 1];
    machines[0] = (struct machine){.accumulator = exactly(0), .index = exactly(0)};
    enum verdict worst = VERDICT_ALLOWS;
    for (size_t open = 1, steps = 0; open; steps++) {
        struct machine *machine = &machines[open - 1];
        if (steps == MAX_STEPS || open > MAX_OPEN_BRANCHES || machine->next >= filter->len)
            return VERDICT_KILLS;
        struct sock_filter step = filter->filter[machine->next++];
        if (BPF_CLASS(step.code) == BPF_RET) {
            enum verdict verdict =
                verdict_of(BPF_RVAL(step.code) == BPF_A ? machine->accumulator : exactly(step.k));
            worst = verdict > worst ? verdict : worst;
            open--;
        } else if (BPF_CLASS(step.code) == BPF_JMP) {
            open += jump(machine, step, machine + 1);
        } else {
            move_data(machine, step, call);
        }
    }
    return worst;
}
