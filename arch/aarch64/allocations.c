/* Runs the instructions around the call on values that are a constant, the new object or unknown.
 * It takes jumps, but no conditional ones. */
#include "arch/allocations.h"

#include "arch/aarch64/code.h"

enum {
    ARGUMENT_BYTES = 64, /* before the call, in which its argument is set */
    MOST_STEPS = 400,
    MOST_SPILLS = 8,
    REGISTERS = 32,
    CALLER_SAVED = 19,
    FRAME_POINTER = 29,
    SP_OR_ZERO = 31,
};

struct value {
    enum {
        UNKNOWN,
        NUMBER,
        OBJECT
    } kind;
    uint64_t number;
};

struct place {
    uint32_t base;
    int64_t offset;
};

struct machine {
    const struct program_text *text;
    struct value registers[REGISTERS], vectors[REGISTERS];
    struct place spills[MOST_SPILLS]; /* that hold the object */
    size_t spill_count;
    uint32_t tag;
};

static struct place *find_spill(struct machine *machine, struct place place)
{
    for (size_t i = 0; i < machine->spill_count; i++)
        if (machine->spills[i].base == place.base && machine->spills[i].offset == place.offset)
            return &machine->spills[i];
    return NULL;
}

static struct value load(struct machine *machine, struct place place, size_t size)
{
    const struct program_text *text = machine->text;
    struct value base = machine->registers[place.base];
    uintptr_t address = base.number + (uintptr_t)place.offset;
    if (base.kind != NUMBER || !address)
        return (struct value){.kind = find_spill(machine, place) ? OBJECT : UNKNOWN};
    if (address >= text->constants_start && address <= text->constants_end - sizeof(uint32_t))
        return (struct value){NUMBER, instruction_at((const void *)address)};
    /* From Crystal 1.16 on, an id is a constant of another unit. */
    if (size == sizeof address && address % size == 0 && address >= text->slots_start &&
        address < text->slots_end)
        return (struct value){NUMBER, *(const uintptr_t *)address};
    return (struct value){UNKNOWN, 0};
}

static void store(struct machine *machine, struct place place, struct value value)
{
    if (!machine->tag && machine->registers[place.base].kind == OBJECT && !place.offset &&
        value.kind == NUMBER)
        machine->tag = (uint32_t)value.number;
    struct place *spill = find_spill(machine, place);
    bool is_in_frame = place.base == SP_OR_ZERO || place.base == FRAME_POINTER;
    if (spill && value.kind != OBJECT)
        *spill = machine->spills[--machine->spill_count];
    else if (!spill && value.kind == OBJECT && is_in_frame && machine->spill_count < MOST_SPILLS)
        machine->spills[machine->spill_count++] = place;
}

static void transfer(struct machine *machine, uint32_t word, uint32_t number, struct place place,
                     size_t size)
{
    struct value *value = (bits_at(word, 26, 1) ? machine->vectors : machine->registers) + number;
    if (bits_at(word, 22, 1))
        *value = load(machine, place, size);
    else if (size >= sizeof machine->tag)
        store(machine, place, *value);
}

/* An instruction that moves its base does so `after` the transfer, or else before. */
static void run_transfer(struct machine *machine, uint32_t word)
{
    bool is_vector = bits_at(word, 26, 1), is_pair = (word & 0x3a000000) == 0x28000000;
    uint32_t size_code = bits_at(word, 30, 2), indexing = 0;
    const uint32_t after = 1;
    int64_t size = is_pair ? 4 << (is_vector ? size_code : size_code / 2)
                   : is_vector && bits_at(word, 23, 1) ? 16
                                                       : 1 << size_code;
    struct place place = {bits_at(word, 5, 5), INT32_MAX}; /* indexed by a register */
    if (is_pair) {
        indexing = bits_at(word, 23, 2);
        place.offset = signed_bits_at(word, 15, 7) * size;
    } else if (bits_at(word, 24, 1)) {
        place.offset = bits_at(word, 10, 12) * size;
    } else if (!bits_at(word, 21, 1)) {
        indexing = bits_at(word, 10, 2);
        place.offset = signed_bits_at(word, 12, 9);
    }
    place.offset = indexing == after ? 0 : place.offset;
    transfer(machine, word, bits_at(word, 0, 5), place, (size_t)size);
    place.offset += size;
    if (is_pair)
        transfer(machine, word, bits_at(word, 10, 5), place, (size_t)size);
    if (indexing & 1)
        machine->registers[place.base].kind = UNKNOWN;
}

/* The constant of `orr` and its like: a run of ones, rotated, in a pattern that repeats. */
static uint64_t bit_pattern(uint32_t word)
{
    uint32_t ones = bits_at(word, 10, 6), width = 64;
    if (!bits_at(word, 22, 1))
        for (width = 32; width > 2 && ones & width;)
            width /= 2;
    uint64_t pattern = 0;
    for (uint32_t bit = 0; bit < (bits_at(word, 31, 1) ? 64U : 32U); bit++)
        pattern |= (uint64_t)((bit + bits_at(word, 16, 6)) % width <= ones % width) << bit;
    return pattern;
}

static struct value result_of(const struct machine *machine, uint32_t word, uintptr_t at)
{
    struct value old = machine->registers[bits_at(word, 0, 5)];
    struct value source = machine->registers[bits_at(word, 5, 5)];
    struct value second = machine->registers[bits_at(word, 16, 5)];
    if (is_wide_move(word) && (!keeps_other_parts(word) || old.kind == NUMBER))
        return (struct value){NUMBER, wide_move_result(word, old.number)};
    if (page_loaded(word, at))
        return (struct value){NUMBER, page_loaded(word, at)};
    if ((word & 0x7f8003e0) == 0x320003e0) /* orr of zero and a constant */
        return (struct value){NUMBER, bit_pattern(word)};
    if ((word & 0x7fe0ffe0) == 0x2a0003e0) /* mov from a register */
        return bits_at(word, 16, 5) == SP_OR_ZERO ? (struct value){NUMBER, 0} : second;
    if ((word & 0x7fe0fc00) == 0x0b000000 && source.kind == NUMBER && second.kind == NUMBER)
        return (struct value){NUMBER, source.number + second.number};
    if ((word & 0x7fc00000) == 0x11000000 && source.kind == NUMBER) /* add a constant */
        return (struct value){NUMBER, source.number + bits_at(word, 10, 12)};
    return (struct value){UNKNOWN, 0};
}

static void forget_caller_saved(struct machine *machine)
{
    memset(machine->registers, 0, CALLER_SAVED * sizeof *machine->registers);
    memset(machine->vectors, 0, sizeof machine->vectors);
}

static void run(struct machine *machine, uint32_t word, uintptr_t at)
{
    uint32_t target = bits_at(word, 0, 5);
    if (is_direct_call(word) || is_indirect_call(word))
        forget_caller_saved(machine);
    else if ((word & 0x2a000000) == 0x28000000)
        run_transfer(machine, word);
    else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
        machine->registers[target] = result_of(machine, word, at);
    else if ((word & 0x0e000000) == 0x0e000000)
        machine->vectors[target].kind = UNKNOWN;
    machine->registers[SP_OR_ZERO].kind = UNKNOWN;
}

static bool is_in_code(const struct program_text *text, uintptr_t at)
{
    return at && at >= text->code_start && at <= text->code_end - INSTRUCTION_BYTES;
}

static bool leaves(uint32_t word)
{
    return is_jump(word) || is_indirect_jump(word) || is_return(word) || is_trap(word);
}

bool allocations_follow(const struct program_text *text, uintptr_t return_address,
                        struct tagged_allocation *found)
{
    struct machine machine = {.text = text};
    uintptr_t call = return_address - INSTRUCTION_BYTES, at;
    for (at = call - ARGUMENT_BYTES; at < call; at += INSTRUCTION_BYTES) {
        if (is_in_code(text, at) && !leaves(instruction_at((void *)at)))
            run(&machine, instruction_at((void *)at), at);
        else
            machine = (struct machine){.text = text};
    }
    struct value size = machine.registers[0];
    *found = (struct tagged_allocation){.size_bytes = size.kind == NUMBER ? size.number : 0};
    forget_caller_saved(&machine);
    machine.registers[0].kind = OBJECT;
    at = return_address;
    for (int steps = 0; is_in_code(text, at) && steps < MOST_STEPS; steps++) {
        uint32_t word = instruction_at((void *)at);
        found->store = machine.tag ? found->store : at;
        found->is_returned = is_return(word) && machine.registers[0].kind == OBJECT;
        run(&machine, word, at);
        at = is_jump(word) ? far_target(word, at) : leaves(word) ? 0 : at + INSTRUCTION_BYTES;
    }
    found->tag = machine.tag;
    return found->tag != 0;
}

int allocations_next_call(const struct program_text *text, uintptr_t *at, const uintptr_t *targets,
                          int count)
{
    while (is_in_code(text, *at)) {
        const uint8_t *call = (const uint8_t *)*at;
        *at += INSTRUCTION_BYTES;
        uintptr_t target = direct_call_target(call, *at);
        for (int i = 0; target && i < count; i++)
            if (target == targets[i])
                return i;
    }
    return -1;
}

uintptr_t allocations_find_stub(const struct program_text *text, uintptr_t slot)
{
    const uintptr_t stub_alignment = 8;
    for (uintptr_t at = text->code_start; at + USUAL_STUB_BYTES <= text->code_end;
         at += stub_alignment)
        if (stub_slot((const uint8_t *)at, USUAL_STUB_BYTES, at) == slot)
            return at;
    return 0;
}
