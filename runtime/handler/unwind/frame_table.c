#include "runtime/handler/unwind/frame_table.h"

#include "arch/arch.h"
#include "base/array.h"
#include "base/eh_frame_header.h"
#include "runtime/handler/memory.h"
#include "runtime/handler/modules.h"

/* DWARF's DW_CFA_ operations. The last three hold an operand in their low six bits. */
enum operation {
    NOP = 0,
    ADVANCE_1 = 2,
    ADVANCE_2 = 3,
    ADVANCE_4 = 4,
    SAVE_EXTENDED = 5,
    RESTORE_EXTENDED = 6,
    UNDEFINED = 7,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEFINE_FRAME = 0x0c,
    DEFINE_BASE = 0x0d,
    DEFINE_OFFSET = 0x0e,
    SAVE_SIGNED = 0x11,
    TOGGLE_SIGNING = 0x2d, /* of the return address, which is always read without its signature */
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    SAVE = 0x80,
    RESTORE = 0xc0,
};

enum {
    RELATIVE_32_BITS = 0x1b, /* the usual encoding of an address */
};

struct cursor {
    const uint8_t *at, *end;
    bool is_unusual; /* or out of bounds */
};

/* The caller's sp is a register plus an offset, and the slots lie so many bytes below that. */
struct row {
    uint64_t base, offset, bp_slot, pc_slot;
    uint64_t stub_bytes; /* that a stub pushed, and the table does not count */
    bool is_root;
};

struct program {
    uintptr_t location;
    uint32_t code_factor, data_factor;
    struct row row, remembered;
    bool has_remembered;
    bool is_absent; /* the table is sound, and has no entry for the address */
};

static uint32_t take(struct cursor *cursor, size_t size)
{
    uint32_t value = 0;
    cursor->is_unusual |= (size_t)(cursor->end - cursor->at) < size;
    for (size_t i = 0; i < size && !cursor->is_unusual; i++)
        value |= (uint32_t)*cursor->at++ << 8 * i;
    return value;
}

static uint64_t take_leb128(struct cursor *cursor)
{
    uint64_t value = 0, byte = 0x80;
    for (unsigned shift = 0; byte & 0x80; shift += 7) {
        byte = take(cursor, 1);
        value |= (byte & 0x7f) << shift % 64;
    }
    return value;
}

/* The bytes of the entry at `start`, after its length. */
static struct cursor open_entry(const struct code_module *module, uintptr_t start)
{
    if (start < (uintptr_t)module->eh_frame_header || start >= module->tables_end)
        return (struct cursor){.is_unusual = true};
    struct cursor cursor = {(const uint8_t *)start, (const uint8_t *)module->tables_end, false};
    size_t length = take(&cursor, 4);
    cursor.is_unusual |= length > (size_t)(cursor.end - cursor.at);
    cursor.end = cursor.is_unusual ? cursor.at : cursor.at + length;
    return cursor;
}

static void expect(struct cursor *cursor, size_t size, uint32_t value)
{
    bool is_expected = take(cursor, size) == value;
    cursor->is_unusual |= !is_expected;
}

/* Reads the head of a common entry as compilers write it: "zR", or "zPLR" with exceptions. */
static void read_common_head(struct cursor *cursor, struct program *program)
{
    const uint32_t version = 1, leb128_limit = 0x80;
    expect(cursor, 4, 0);
    expect(cursor, 1, version);
    expect(cursor, 1, 'z');
    bool has_exceptions = cursor->at < cursor->end && *cursor->at == 'P';
    if (has_exceptions)
        expect(cursor, 2, 'P' | 'L' << 8);
    expect(cursor, 2, 'R');
    program->code_factor = take(cursor, 1);
    program->data_factor = leb128_limit - take(cursor, 1); /* it is negative */
    cursor->is_unusual |=
        program->code_factor >= leb128_limit || program->data_factor > sizeof(uintptr_t);
    expect(cursor, 1, DWARF_RETURN);
    for (uint64_t left = take_leb128(cursor); left > 1 && !cursor->is_unusual; left--)
        take(cursor, 1);
    expect(cursor, 1, RELATIVE_32_BITS);
}

static void note_slot(struct cursor *cursor, struct program *program, uint64_t number,
                      bool is_saved)
{
    struct row *row = &program->row;
    uint64_t slot = is_saved ? take_leb128(cursor) * program->data_factor : 0;
    row->bp_slot = number == DWARF_BP ? slot : row->bp_slot;
    row->pc_slot = number == DWARF_RETURN ? slot : row->pc_slot;
    row->is_root &= number != DWARF_RETURN;
    cursor->is_unusual |= number == DWARF_SP;
}

/* With a link register, the stub for lazy binding pushes two words, of which the second is the
 * return address. glibc's table for the resolver says only that it lies above the frame. */
static void note_stub(struct cursor *cursor, struct row *row)
{
    const uint32_t one_word_above = 0x7f;
    expect(cursor, 1, DWARF_RETURN);
    expect(cursor, 1, one_word_above);
    cursor->is_unusual |= !HAS_LINK_REGISTER;
    row->stub_bytes = 2 * sizeof(uintptr_t);
    row->pc_slot = sizeof(uintptr_t);
}

static void run_operation(struct cursor *cursor, struct program *program)
{
    struct row *row = &program->row;
    unsigned byte = take(cursor, 1), operand = byte % ADVANCE;
    switch (byte >= ADVANCE ? byte - operand : byte) {
    case NOP:
    case TOGGLE_SIGNING:
        break;
    case ADVANCE:
        program->location += (uintptr_t)operand * program->code_factor;
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        program->location +=
            (uintptr_t)take(cursor, 1U << (byte - ADVANCE_1)) * program->code_factor;
        break;
    case SAVE:
    case RESTORE:
        note_slot(cursor, program, operand, byte < RESTORE);
        break;
    case SAVE_EXTENDED:
    case RESTORE_EXTENDED:
        note_slot(cursor, program, take_leb128(cursor), byte == SAVE_EXTENDED);
        break;
    case SAVE_SIGNED:
        note_stub(cursor, row);
        break;
    case UNDEFINED:
        row->is_root |= take_leb128(cursor) == DWARF_RETURN;
        break;
    case DEFINE_FRAME:
        row->base = take_leb128(cursor);
        row->offset = take_leb128(cursor);
        break;
    case DEFINE_BASE:
        row->base = take_leb128(cursor);
        break;
    case DEFINE_OFFSET:
        row->offset = take_leb128(cursor);
        break;
    case ARGUMENTS_SIZE:
        take_leb128(cursor);
        break;
    case REMEMBER_STATE:
        cursor->is_unusual |= program->has_remembered;
        program->remembered = *row;
        program->has_remembered = true;
        break;
    case RESTORE_STATE:
        cursor->is_unusual |= !program->has_remembered;
        *row = program->remembered;
        program->has_remembered = false;
        break;
    default:
        cursor->is_unusual = true;
    }
}

static bool run_until(struct cursor *cursor, struct program *program, uintptr_t address)
{
    while (!cursor->is_unusual && cursor->at < cursor->end && program->location <= address)
        run_operation(cursor, program);
    return !cursor->is_unusual;
}

static bool find_row(const struct code_module *module, uintptr_t address, struct program *program)
{
    const struct eh_frame_header *header = module->eh_frame_header;
    const struct eh_frame_entry *index = (const void *)(header + 1);
    if (!header || !memory_is_readable((uintptr_t)header) || !eh_frame_header_is_usual(header) ||
        (uintptr_t)(index + header->count) > module->tables_end)
        return false;
    size_t after;
    PARTITION_POINT(after, header->count,
                    (uintptr_t)header + (uintptr_t)index[after].function <= address);
    program->is_absent = !after;
    if (!after)
        return false;
    struct cursor own =
        open_entry(module, (uintptr_t)header + (uintptr_t)index[after - 1].description);
    uintptr_t link = (uintptr_t)own.at;
    struct cursor common = open_entry(module, link - take(&own, 4));
    read_common_head(&common, program);
    program->location = (uintptr_t)header + (uintptr_t)index[after - 1].function;
    take(&own, 4); /* the same address */
    if (address - program->location >= take(&own, 4)) {
        program->is_absent = !common.is_unusual && !own.is_unusual;
        return false;
    }
    for (uint64_t left = take_leb128(&own); left && !own.is_unusual; left--)
        take(&own, 1);
    return run_until(&common, program, address) && run_until(&own, program, address);
}

struct rule frame_table_rule(uintptr_t address)
{
    struct code_module module;
    struct program program = {0};
    const struct row *row = &program.row;
    if (!module_map_find(address, &module) || !find_row(&module, address, &program))
        return (struct rule){.kind = program.is_absent ? RULE_NO_TABLE : RULE_UNKNOWN};
    if (row->is_root || (row->base != DWARF_SP && row->base != DWARF_BP))
        return (struct rule){.kind = row->is_root ? RULE_ROOT : RULE_UNKNOWN};
    struct rule rule = rule_make(row->base == DWARF_SP ? RULE_FROM_SP : RULE_FROM_BP,
                                 row->offset + row->stub_bytes, row->pc_slot, row->bp_slot);
    return rule_is_ordinary(rule) ? rule : (struct rule){.kind = RULE_UNKNOWN};
}
