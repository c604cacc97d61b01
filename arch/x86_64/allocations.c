/* Runs the instructions around the call on values that are a constant, the new object or unknown.
 * It takes jumps, but no conditional ones. */
#include "arch/allocations.h"

#include "arch/x86_64/code.h"

enum {
    ARGUMENT_BYTES = 64, /* before the call, in which its argument is set */
    MOST_STEPS = 400,
    MOST_SPILLS = 8,
    REGISTERS = 16,
    RESULT = 0,
    STACK_POINTER = 4,
    FIRST_ARGUMENT = 7,
    CALLER_SAVED = 0x0fc7, /* a bit for each register */
    BASE_IS_PC = -1,
    BASE_IS_INDEXED = -2,
    RETURN_OPCODE = 0xc3,
    TWO_BYTE = 0x100, /* added to an opcode after 0x0f */
};

struct value {
    enum {
        UNKNOWN,
        NUMBER,
        ADDRESS,
        OBJECT
    } kind;
    uint64_t number;
};

struct operands {
    unsigned opcode, prefix;
    bool is_wide, is_memory;
    int reg, base; /* the base is the other register, unless `is_memory` */
    int64_t offset;
    const uint8_t *immediate;
    uintptr_t next;
};

struct machine {
    const struct program_text *text;
    struct value registers[REGISTERS], vectors[REGISTERS];
    struct operands spills[MOST_SPILLS]; /* places that hold the object */
    size_t spill_count;
    uint32_t tag;
};

static int64_t read_signed(const uint8_t *bytes, size_t size)
{
    if (size == 1)
        return (int8_t)*bytes;
    uint32_t word = 0;
    while (size--)
        word = word << 8 | bytes[size];
    return (int32_t)word;
}

static void read_modrm(const uint8_t *at, unsigned rex, struct operands *operands)
{
    unsigned mode = *at >> 6, base = *at & 7U;
    operands->reg = (int)((*at++ >> 3 & 7U) | (rex & 4U) << 1);
    operands->is_memory = mode != 3;
    bool has_sib = mode != 3 && base == 4;
    bool is_indexed = has_sib && ((*at >> 3 & 7U) != 4 || (rex & 2U));
    base = has_sib ? *at++ & 7U : base;
    bool has_no_base = mode == 0 && base == 5;
    operands->base = is_indexed || (has_sib && has_no_base) ? BASE_IS_INDEXED
                     : has_no_base                          ? BASE_IS_PC
                                                            : (int)(base | (rex & 1U) << 3);
    size_t size = mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0;
    operands->offset = read_signed(at, size);
    operands->immediate = at + size;
}

/* Only the fields that the opcode has are meaningful. */
static struct operands read_operands(const uint8_t *at, size_t length)
{
    struct operands operands = {.next = (uintptr_t)at + length};
    operands.prefix = *at == 0x66 || *at == 0xf2 || *at == 0xf3 ? *at++ : 0;
    unsigned rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
    operands.is_wide = rex & 8U;
    if (*at == 0xc5) { /* the short VEX prefix */
        static const unsigned prefixes[] = {0, 0x66, 0xf3, 0xf2};
        rex = at[1] & 0x80 ? 0 : 4;
        operands.prefix = prefixes[at[1] & 3];
        operands.opcode = TWO_BYTE;
        at += 2;
    } else if (*at == 0x0f) {
        operands.opcode = TWO_BYTE;
        at++;
    }
    operands.opcode += *at++;
    read_modrm(at, rex, &operands);
    if ((operands.opcode & ~7U) == 0xb8 || (operands.opcode & ~7U) == 0x58) {
        operands.reg = (int)((operands.opcode & 7U) | (rex & 1U) << 3);
        operands.opcode &= ~7U;
        operands.immediate = at;
    }
    return operands;
}

static struct value number(int64_t value)
{
    return (struct value){NUMBER, (uint32_t)value};
}

/* 0 when it is unknown. */
static uintptr_t address_of(const struct machine *machine, const struct operands *place)
{
    if (place->base == BASE_IS_PC)
        return place->next + (uintptr_t)place->offset;
    bool is_known = place->base >= 0 && machine->registers[place->base].kind == ADDRESS;
    return is_known ? machine->registers[place->base].number + (uintptr_t)place->offset : 0;
}

static struct operands *find_spill(struct machine *machine, const struct operands *place)
{
    for (size_t i = 0; i < machine->spill_count; i++)
        if (machine->spills[i].base == place->base && machine->spills[i].offset == place->offset)
            return &machine->spills[i];
    return NULL;
}

static struct value load(struct machine *machine, const struct value *bank,
                         const struct operands *place)
{
    if (!place->is_memory)
        return bank[place->base];
    uintptr_t address = address_of(machine, place);
    const struct program_text *text = machine->text;
    if (address >= text->constants_start && address <= text->constants_end - sizeof(uint32_t))
        return number(read_signed((const uint8_t *)address, sizeof(uint32_t)));
    /* From Crystal 1.16 on, an id is a constant of another unit. */
    if (place->is_wide && address % sizeof address == 0 && address >= text->slots_start &&
        address < text->slots_end)
        return (struct value){ADDRESS, *(const uintptr_t *)address};
    return (struct value){.kind = find_spill(machine, place) ? OBJECT : UNKNOWN};
}

static void store(struct machine *machine, struct value *bank, const struct operands *place,
                  struct value value)
{
    if (!place->is_memory) {
        bank[place->base] = value;
        return;
    }
    if (place->base < 0)
        return;
    if (!machine->tag && machine->registers[place->base].kind == OBJECT && !place->offset &&
        value.kind == NUMBER)
        machine->tag = (uint32_t)value.number;
    struct operands *spill = find_spill(machine, place);
    bool is_in_frame = place->base == STACK_POINTER || place->base == STACK_POINTER + 1;
    if (spill && value.kind != OBJECT)
        *spill = machine->spills[--machine->spill_count];
    else if (!spill && value.kind == OBJECT && is_in_frame && machine->spill_count < MOST_SPILLS)
        machine->spills[machine->spill_count++] = *place;
}

static void forget_caller_saved(struct machine *machine)
{
    for (int i = 0; i < REGISTERS; i++)
        if (CALLER_SAVED >> i & 1)
            machine->registers[i].kind = UNKNOWN;
    memset(machine->vectors, 0, sizeof machine->vectors);
}

/* For an instruction whose result is of no interest. */
static void forget_result(struct machine *machine, const struct operands *operands)
{
    unsigned opcode = operands->opcode;
    bool is_arithmetic = opcode < 0x38 && (opcode & 7U) < 4;
    bool writes_reg = (is_arithmetic && (opcode & 2U)) || opcode == 0x58 || opcode == 0x63 ||
                      opcode == 0x69 || opcode == 0x6b || opcode == 0x8a ||
                      (opcode & ~0xfU) == TWO_BYTE + 0x40 ||
                      (opcode >= TWO_BYTE + 0xaf && opcode <= TWO_BYTE + 0xbf);
    bool writes_base = (is_arithmetic && !(opcode & 2U)) || opcode == 0x88 || opcode == 0xc1 ||
                       opcode == 0xd1 || opcode == 0xd3 || opcode == 0xff ||
                       ((opcode & ~3U) == 0x80 && (operands->reg & 7) != 7);
    if (writes_reg)
        machine->registers[operands->reg].kind = UNKNOWN;
    else if (writes_base && !operands->is_memory)
        machine->registers[operands->base].kind = UNKNOWN;
}

static bool run_vector_move(struct machine *machine, const struct operands *operands)
{
    struct value *vectors = machine->vectors;
    switch (operands->opcode - TWO_BYTE) {
    case 0x10:
    case 0x28:
    case 0x6f:
        vectors[operands->reg] = load(machine, vectors, operands);
        return true;
    case 0x11:
    case 0x13:
    case 0x29:
    case 0x7f:
    case 0xd6:
        store(machine, vectors, operands, vectors[operands->reg]);
        return true;
    case 0x57:
    case 0xef:
        vectors[operands->reg].kind = UNKNOWN;
        return true;
    default:
        return false;
    }
}

static void run(struct machine *machine, const struct operands *operands)
{
    struct value *registers = machine->registers, *reg = &registers[operands->reg];
    unsigned opcode = operands->opcode;
    if (opcode == 0xe8 || (opcode == 0xff && (operands->reg & 7) == 2)) {
        forget_caller_saved(machine);
    } else if (opcode == 0x89 && !operands->prefix) {
        store(machine, registers, operands, *reg);
    } else if (opcode == 0x8b) {
        *reg = load(machine, registers, operands);
    } else if (opcode == 0x8d) {
        uintptr_t address = address_of(machine, operands);
        *reg = (struct value){address ? ADDRESS : UNKNOWN, address};
    } else if (opcode == 0xb8) {
        *reg = number(read_signed(operands->immediate, 4));
    } else if (opcode == 0xc7 && !operands->prefix) {
        store(machine, registers, operands, number(read_signed(operands->immediate, 4)));
    } else if (opcode == 0x31 && !operands->is_memory && operands->reg == operands->base) {
        *reg = number(0);
    } else if ((opcode == 0x81 || opcode == 0x83) && !operands->is_memory && !(operands->reg & 7) &&
               registers[operands->base].kind == NUMBER) {
        registers[operands->base].number +=
            (uint64_t)read_signed(operands->immediate, opcode == 0x81 ? 4 : 1);
    } else if (!run_vector_move(machine, operands)) {
        forget_result(machine, operands);
    }
}

/* Returns the address of the next instruction, or 0 where the way ends. */
static uintptr_t step(struct machine *machine, uintptr_t at, bool takes_jumps)
{
    const size_t most_read = 32;
    if (at < machine->text->code_start || at >= machine->text->code_end - most_read)
        return 0;
    const uint8_t *code = (const uint8_t *)at;
    struct instruction instruction = instruction_decode(code, most_read);
    struct operands operands = read_operands(code, instruction.length);
    bool is_conditional =
        (operands.opcode & ~0xfU) == 0x70 || (operands.opcode & ~0xfU) == TWO_BYTE + 0x80;
    if (!instruction.length)
        return 0;
    if (instruction.ends_block && !is_conditional && takes_jumps)
        return *code == 0xeb || *code == 0xe9
                   ? operands.next + (uintptr_t)read_signed(code + 1, instruction.length - 1)
                   : 0;
    if (instruction.ends_block && !is_conditional)
        memset(machine->registers, 0, sizeof machine->registers);
    run(machine, &operands);
    return operands.next;
}

/* Decoding that starts in the middle of an instruction soon falls into step, or misses the call. */
static bool run_up_to(struct machine *machine, uintptr_t call)
{
    const struct program_text *text = machine->text;
    for (uintptr_t start = call - ARGUMENT_BYTES; start < call - ARGUMENT_BYTES / 2; start++) {
        *machine = (struct machine){.text = text};
        uintptr_t at = start;
        while (at && at < call)
            at = step(machine, at, false);
        if (at == call)
            return true;
    }
    return false;
}

bool allocations_follow(const struct program_text *text, uintptr_t return_address,
                        struct tagged_allocation *found)
{
    struct machine machine = {.text = text};
    if (!run_up_to(&machine, return_address - DIRECT_CALL_LENGTH))
        return false;
    struct value size = machine.registers[FIRST_ARGUMENT];
    found->size_bytes = size.kind == NUMBER ? (uint32_t)size.number : 0;
    forget_caller_saved(&machine);
    machine.registers[RESULT].kind = OBJECT;
    uintptr_t at = return_address;
    found->is_returned = false;
    for (int steps = 0; at && steps < MOST_STEPS; steps++) {
        found->store = machine.tag ? found->store : at;
        found->is_returned = at >= text->code_start && at < text->code_end &&
                             *(const uint8_t *)at == RETURN_OPCODE &&
                             machine.registers[RESULT].kind == OBJECT;
        at = step(&machine, at, true);
    }
    found->tag = machine.tag;
    return found->tag != 0;
}

int allocations_next_call(const struct program_text *text, uintptr_t *at, const uintptr_t *targets,
                          int count)
{
    const uintptr_t last = text->code_end - DIRECT_CALL_LENGTH;
    for (const uint8_t *call;
         *at <= last && (call = memchr((const void *)*at, DIRECT_CALL_OPCODE, last + 1 - *at));) {
        uintptr_t end = (uintptr_t)call + DIRECT_CALL_LENGTH;
        uintptr_t target = direct_call_target(call, end);
        *at = (uintptr_t)call + 1;
        for (int i = 0; i < count; i++) {
            if (target == targets[i]) {
                *at = end;
                return i;
            }
        }
    }
    return -1;
}

uintptr_t allocations_find_stub(const struct program_text *text, uintptr_t slot)
{
    const uintptr_t stub_alignment = 8;
    for (uintptr_t at = text->code_start; at + USUAL_STUB_BYTES <= text->code_end;
         at += stub_alignment) {
        const uint8_t *code = (const uint8_t *)at;
        /* A jump at once, or after endbr64. */
        if ((code[0] == 0xff || code[0] == 0xf3) && stub_slot(code, USUAL_STUB_BYTES, at) == slot)
            return at;
    }
    return 0;
}
