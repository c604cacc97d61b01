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
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEFINE_FRAME = 0x0c,
    DEFINE_BASE = 0x0d,
    DEFINE_OFFSET = 0x0e,
    ARGUMENTS_SIZE = 0x2e,
    ADVANCE = 0x40,
    SAVE = 0x80,
    RESTORE = 0xc0,
};

enum {
    RELATIVE_32_BITS = 0x1b, /* the usual encoding of an address */
    WORD = sizeof(uintptr_t),
};

struct cursor {
    const uint8_t *at, *end;
    bool is_unusual; /* or out of bounds */
};

/* The caller's sp is a register plus an offset, and the slots lie so many words below that. */
struct row {
    uint64_t base, offset, bp_slot, pc_slot;
};

struct program {
    uintptr_t location;
    struct row row, remembered;
    bool has_remembered;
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

/* Passes the head of a common entry as compilers write it: "zR", or "zPLR" with exceptions. */
static void pass_common_head(struct cursor *cursor)
{
    const uint32_t version = 1, code_factor = 1, data_factor = 0x80 - WORD;
    expect(cursor, 4, 0);
    expect(cursor, 1, version);
    expect(cursor, 1, 'z');
    bool has_exceptions = cursor->at < cursor->end && *cursor->at == 'P';
    if (has_exceptions)
        expect(cursor, 2, 'P' | 'L' << 8);
    expect(cursor, 2, 'R');
    expect(cursor, 3, code_factor | data_factor << 8 | DWARF_PC << 16);
    for (uint64_t left = take_leb128(cursor); left > 1 && !cursor->is_unusual; left--)
        take(cursor, 1);
    expect(cursor, 1, RELATIVE_32_BITS);
}

static void note_slot(struct row *row, unsigned number, uint64_t slot)
{
    row->bp_slot = number == DWARF_BP ? slot : row->bp_slot;
    row->pc_slot = number == DWARF_PC ? slot : number == DWARF_SP ? 0 : row->pc_slot;
}

static void run_operation(struct cursor *cursor, struct program *program)
{
    struct row *row = &program->row;
    unsigned byte = take(cursor, 1), operand = byte % ADVANCE;
    switch (byte >= ADVANCE ? byte - operand : byte) {
    case NOP:
        break;
    case ADVANCE:
        program->location += operand;
        break;
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
        program->location += take(cursor, 1U << (byte - ADVANCE_1));
        break;
    case SAVE:
        note_slot(row, operand, take_leb128(cursor));
        break;
    case RESTORE:
        note_slot(row, operand, 0);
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
    if (!after)
        return false;
    struct cursor own =
        open_entry(module, (uintptr_t)header + (uintptr_t)index[after - 1].description);
    uintptr_t link = (uintptr_t)own.at;
    struct cursor common = open_entry(module, link - take(&own, 4));
    pass_common_head(&common);
    program->location = (uintptr_t)header + (uintptr_t)index[after - 1].function;
    take(&own, 4); /* the same address */
    if (address - program->location >= take(&own, 4))
        return false;
    for (uint64_t left = take_leb128(&own); left && !own.is_unusual; left--)
        take(&own, 1);
    return run_until(&common, program, address) && run_until(&own, program, address);
}

struct rule frame_table_rule(uintptr_t address)
{
    struct code_module module;
    struct program program = {0};
    const struct row *row = &program.row;
    if (!module_map_find(address, &module) || !find_row(&module, address, &program) ||
        (row->base != DWARF_SP && row->base != DWARF_BP) || row->offset >= INT32_MAX ||
        row->pc_slot != 1 || row->bp_slot > INT16_MAX / WORD)
        return (struct rule){.kind = RULE_UNKNOWN};
    return (struct rule){.sp_offset = (int32_t)row->offset,
                         .bp_offset = (int16_t) - (int)(row->bp_slot * WORD),
                         .kind = row->base == DWARF_SP ? RULE_FROM_SP : RULE_FROM_BP};
}
