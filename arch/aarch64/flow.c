#include "arch/flow.h"

#include "arch/aarch64/instructions.h"

enum {
    FIRST_STUB_REGISTER = 16,
    BP = 29,
    LINK = 30,
    SP = 31,
    WORD = 8,
};

/* How a load or store finds its address, and whether it changes its base. */
enum indexing {
    AFTER = 1,
    OFFSET = 2,
    BEFORE = 3,
};

static int64_t value_of(const struct frame_values *values, uint32_t number)
{
    return number == SP ? values->sp : number == BP ? values->bp : 0;
}

static void set(struct frame_values *values, uint32_t number, int64_t value)
{
    values->sp = number == SP ? value : values->sp;
    values->bp = number == BP ? value : values->bp;
}

static void transfer(struct frame_values *values, bool is_load, uint32_t number, int64_t address)
{
    if (number != BP && number != LINK)
        return;
    int64_t *source = number == BP ? &values->bp_source : &values->pc_source;
    int64_t *copy = number == BP ? &values->bp_copy : &values->pc_copy;
    if (!is_load) {
        *copy = *copy ? *copy : address;
        return;
    }
    set(values, number, 0);
    if (address == *copy)
        *copy = 0;
    else
        *source = address;
}

/* Moves the base register as the instruction does, and returns the address. */
static int64_t index_by(struct frame_values *values, uint32_t word, uint32_t indexing,
                        int64_t offset)
{
    uint32_t base = bits_at(word, 5, 5);
    int64_t old = value_of(values, base);
    if (indexing == AFTER || indexing == BEFORE)
        set(values, base, old + offset);
    return indexing == AFTER ? old : old + offset;
}

static void follow_pair(uint32_t word, struct frame_values *values)
{
    bool is_vector = bits_at(word, 26, 1), is_load = bits_at(word, 22, 1);
    uint32_t size_code = bits_at(word, 30, 2);
    int64_t size = 4 << (is_vector ? size_code : size_code / 2);
    int64_t address =
        index_by(values, word, bits_at(word, 23, 2), signed_bits_at(word, 15, 7) * size);
    if (is_vector || size != WORD)
        return;
    transfer(values, is_load, bits_at(word, 0, 5), address);
    transfer(values, is_load, bits_at(word, 10, 5), address + WORD);
}

static void follow_frame(uint32_t word, struct frame_values *values)
{
    uint32_t target = bits_at(word, 0, 5);
    int64_t source = value_of(values, bits_at(word, 5, 5));
    bool is_load = bits_at(word, 22, 1);
    if ((word & 0xbf800000) == 0x91000000) { /* add or subtract a constant, and mov with sp */
        int64_t amount = (int64_t)bits_at(word, 10, 12) << 12 * bits_at(word, 22, 1);
        set(values, target, bits_at(word, 30, 1) ? source - amount : source + amount);
    } else if ((word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000) {
        set(values, target, 0); /* by a register, or to align it */
    } else if ((word & 0x3a000000) == 0x28000000) {
        follow_pair(word, values);
    } else if ((word & 0xff800000) == 0xf9000000) { /* one register, at an offset */
        transfer(values, is_load, target, source + (int64_t)bits_at(word, 10, 12) * WORD);
    } else if ((word & 0x3b200000) == 0x38000000) { /* one register, indexed */
        int64_t address = index_by(values, word, bits_at(word, 10, 2), signed_bits_at(word, 12, 9));
        if ((word & 0xfc800000) == 0xf8000000)
            transfer(values, is_load, target, address);
    }
}

struct flow flow_at(uintptr_t address, struct frame_values *values)
{
    uint32_t word = instruction_at((const void *)address);
    uintptr_t next = address + INSTRUCTION_BYTES;
    if (address % INSTRUCTION_BYTES)
        return (struct flow){.kind = FLOW_UNKNOWN};
    if (is_jump(word))
        return (struct flow){FLOW_JUMP, next, far_target(word, address)};
    if (branch_target(word, address))
        return (struct flow){FLOW_BRANCH, next, branch_target(word, address)};
    if (is_return(word))
        return (struct flow){.kind = FLOW_RETURN};
    /* Stubs and tail calls use x16 and x17, and a switch uses any other. */
    if (is_indirect_jump(word))
        return (struct flow){.kind = bits_at(word, 5, 5) - FIRST_STUB_REGISTER < 2 ? FLOW_TAIL_CALL
                                                                                   : FLOW_UNKNOWN};
    if (is_trap(word))
        return (struct flow){.kind = FLOW_TRAP};
    follow_frame(word, values);
    return (struct flow){.kind = FLOW_NEXT, .next = next};
}
