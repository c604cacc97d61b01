#include "arch/flow.h"

#include <string.h>

#include "arch/x86_64/length.h"

enum {
    SP = 4,
    BP = 5,
    IN_MEMORY = -1,
    WORD = 8,
};

/* An instruction from its opcode on. */
struct parts {
    const uint8_t *opcode, *end;
    unsigned rex;
};

/* What a ModRM byte names. */
struct operands {
    int reg, other;
    int64_t address; /* of an operand in memory, if sp or bp is all that it depends on */
};

static int64_t signed_at(const uint8_t *bytes, size_t size)
{
    int32_t value = (int8_t)*bytes; // NOLINT(bugprone-signed-char-misuse): it is a number
    if (size == sizeof value)
        memcpy(&value, bytes, size);
    return value;
}

static int64_t last_number(const struct parts *parts, size_t size)
{
    return signed_at(parts->end - size, size);
}

static int64_t value_of(const struct frame_values *values, int number)
{
    return number == SP ? values->sp : number == BP ? values->bp : 0;
}

static struct operands operands_of(const struct parts *parts, const struct frame_values *values)
{
    const uint8_t *at = parts->opcode + 1;
    int mode = *at >> 6, base = *at & 7, high = parts->rex & 1 ? 8 : 0;
    struct operands operands = {(*at >> 3 & 7) | (parts->rex & 4 ? 8 : 0), base | high, 0};
    if (mode == 3)
        return operands;
    operands.other = IN_MEMORY;
    bool has_index = base == SP && ((at[1] >> 3 & 7) != SP || parts->rex & 2);
    base = base == SP ? *++at & 7 : base;
    if (!has_index && (mode || base != BP))
        operands.address =
            value_of(values, base | high) + (mode ? signed_at(at + 1, mode == 1 ? 1 : 4) : 0);
    return operands;
}

static void set(struct frame_values *values, int number, int64_t value)
{
    values->sp = number == SP ? value : values->sp;
    values->bp = number == BP ? value : values->bp;
}

static void store(struct frame_values *values, int number, int64_t address)
{
    if (number == BP && !values->bp_copy)
        values->bp_copy = address;
}

static void load(struct frame_values *values, int number, int64_t address)
{
    set(values, number, 0);
    if (number == BP && address == values->bp_copy)
        values->bp_copy = 0;
    else if (number == BP)
        values->bp_source = address;
}

static void pop(struct frame_values *values, int number)
{
    values->sp += WORD;
    load(values, number, values->sp - WORD);
}

static void follow_operands(const struct parts *parts, struct frame_values *values)
{
    const int add = 0, subtract = 5, push = 6, compare = 7;
    uint8_t opcode = *parts->opcode;
    struct operands of = operands_of(parts, values);
    int operation = of.reg & 7;
    if ((opcode == 0x81 || opcode == 0x83) && operation != compare) {
        int64_t amount = last_number(parts, opcode == 0x81 ? 4 : 1);
        int64_t old = value_of(values, of.other);
        set(values, of.other,
            operation == add        ? old + amount
            : operation == subtract ? old - amount
                                    : 0);
    } else if (opcode == 0x89 && of.other == IN_MEMORY) {
        store(values, of.reg, of.address);
    } else if (opcode == 0x8b && of.other == IN_MEMORY) {
        load(values, of.reg, of.address);
    } else if (opcode == 0x89) {
        set(values, of.other, value_of(values, of.reg));
    } else if (opcode == 0x8b || opcode == 0x8d) { /* mov, lea */
        set(values, of.reg, value_of(values, of.other) + of.address);
    } else if (opcode == 0xff && operation == push) {
        values->sp -= WORD;
    } else if (opcode < 0x38) { /* arithmetic between two operands */
        set(values, opcode & 2 ? of.reg : of.other, 0);
    }
}

static void follow_frame(const struct parts *parts, struct frame_values *values)
{
    uint8_t opcode = *parts->opcode;
    int number = (opcode & 7) | (parts->rex & 1 ? 8 : 0);
    if ((opcode & 0xf8) == 0x50) { /* push */
        values->sp -= WORD;
        store(values, number, values->sp);
    } else if ((opcode & 0xf8) == 0x58) {
        pop(values, number);
    } else if (opcode == 0xc9) { /* leave */
        values->sp = values->bp;
        pop(values, BP);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c) { /* other pushes */
        values->sp -= WORD;
    } else if (opcode == 0x8f || opcode == 0x9d) { /* other pops */
        values->sp += WORD;
    } else if (opcode == 0xff || (opcode & 1 && opcode >= 0x81 && opcode <= 0x8d) ||
               (opcode < 0x38 && (opcode & 5) == 1)) {
        follow_operands(parts, values);
    }
}

static struct flow flow_out_of_block(const struct parts *parts)
{
    const uint8_t *opcode = parts->opcode;
    uintptr_t next = (uintptr_t)parts->end;
    bool is_short = (*opcode & 0xf0) == 0x70 || (*opcode & 0xfc) == 0xe0 || *opcode == 0xeb;
    bool is_by_slot = *opcode == 0xff && opcode[1] == 0x25;
    if (is_short || is_by_slot || *opcode == 0xe9 ||
        (*opcode == 0x0f && (opcode[1] & 0xf0) == 0x80)) {
        enum flow_kind kind = is_by_slot                           ? FLOW_JUMP_BY_SLOT
                              : *opcode == 0xeb || *opcode == 0xe9 ? FLOW_JUMP
                                                                   : FLOW_BRANCH;
        return (struct flow){kind, next, next + (uintptr_t)last_number(parts, is_short ? 1 : 4)};
    }
    return (struct flow){.kind = *opcode == 0xc3   ? FLOW_RETURN
                                 : *opcode == 0xff ? FLOW_UNKNOWN
                                                   : FLOW_TRAP};
}

struct flow flow_at(uintptr_t address, struct frame_values *values)
{
    const uint8_t *code = (const uint8_t *)address;
    struct instruction instruction = instruction_decode(code, FLOW_CODE_BYTES);
    if (!instruction.length)
        return (struct flow){.kind = FLOW_UNKNOWN};
    struct parts parts = {code, code + instruction.length, 0};
    /* rep, bnd and notrack */
    while (*parts.opcode == 0xf3 || *parts.opcode == 0xf2 || *parts.opcode == 0x3e)
        parts.opcode++;
    if ((*parts.opcode & 0xf0) == 0x40)
        parts.rex = *parts.opcode++;
    if (*parts.opcode == 0xc3) {
        values->pc_source = values->sp;
        values->sp += WORD;
    }
    if (instruction.ends_block)
        return flow_out_of_block(&parts);
    follow_frame(&parts, values);
    return (struct flow){.kind = FLOW_NEXT, .next = (uintptr_t)parts.end};
}
