#include "symbols/basic_blocks.h"

#include <gelf.h>

#include "arch/disassembly.h"
#include "symbols/symbol_table.h"
#include "symbols/units.h"

struct span {
    uint64_t start, end;
};

/* The bytes of the segment that holds `address`. */
static bool find_code(const struct symbols *symbols, uint64_t address, struct machine_code *code)
{
    Dwarf_Addr bias;
    size_t file_size = 0;
    Elf *elf = symbols->module ? dwfl_module_getelf(symbols->module, &bias) : NULL;
    const uint8_t *file = elf ? (const uint8_t *)elf_rawfile(elf, &file_size) : NULL;
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz ||
            segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset)
            continue;
        *code = (struct machine_code){elf_machine(elf), file + segment.p_offset, segment.p_vaddr,
                                      segment.p_vaddr + segment.p_filesz};
        return true;
    }
    return false;
}

/* A block runs to its jump, or to the call that instruments the next one. */
static struct span find_block(const struct machine_code *code, uint64_t return_address)
{
    struct decoded own = disassemble_call_before(code, return_address);
    uint64_t end = return_address;
    while (own.callee) {
        struct decoded next = disassemble(code, end);
        if (!next.length || next.callee == own.callee)
            break;
        end += next.length;
        if (next.ends_block)
            break;
    }
    return (struct span){return_address - own.length, end};
}

static uint64_t row_address(const struct symbols *symbols, Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address + symbols->dwarf_bias;
}

static int row_line(Dwarf_Lines *rows, size_t index)
{
    int number = 0;
    dwarf_lineno(dwarf_onesrcline(rows, index), &number);
    return number;
}

static bool row_has(Dwarf_Lines *rows, size_t index, int (*get_flag)(Dwarf_Line *, bool *))
{
    bool flag = false;
    get_flag(dwarf_onesrcline(rows, index), &flag);
    return flag;
}

/* Clang marks only the first statement of a line, such as the first clause of a `for`. Other
 * unmarked rows are instructions that the optimiser moved here, and do not mean that their
 * line ran. */
static bool begins_statement(Dwarf_Lines *rows, size_t index)
{
    size_t marked = index;
    while (marked > 0 && !row_has(rows, marked, dwarf_linebeginstatement))
        marked--;
    return row_line(rows, index) > 0 && row_line(rows, index) == row_line(rows, marked) &&
           !row_has(rows, index, dwarf_lineendsequence);
}

static size_t find_rows(struct symbols *symbols, uint64_t address, Dwarf_Lines **rows)
{
    size_t count = 0;
    struct unit *unit = unit_at(symbols, address - symbols->dwarf_bias);
    return unit && dwarf_getsrclines(&unit->skeleton, rows, &count) == 0 ? count : 0;
}

static size_t find_statements(struct symbols *symbols, uint64_t return_address, uint64_t *addresses,
                              size_t most)
{
    struct machine_code code;
    Dwarf_Lines *rows = NULL;
    uint64_t inside = return_address - 1;
    size_t row_count = find_rows(symbols, inside, &rows);
    if (!row_count || !find_code(symbols, inside, &code))
        return 0;
    struct span block = find_block(&code, return_address);
    uint64_t function = function_start(symbols, inside);
    size_t row, count = 0;
    PARTITION_POINT(row, row_count, row_address(symbols, rows, row) < block.start);
    for (; row < row_count && count < most; row++) {
        uint64_t address = row_address(symbols, rows, row);
        /* After a call that never returns, the next function follows without a jump. */
        if (address >= block.end ||
            (address > inside && function_start(symbols, address) == address && function != inside))
            break;
        if (begins_statement(rows, row) && (!count || addresses[count - 1] != address))
            addresses[count++] = address;
    }
    return count;
}

struct block_query {
    uint64_t return_address, *addresses;
    size_t most, count;
};

static void read_block(struct symbols *symbols, void *argument)
{
    struct block_query *query = argument;
    query->count = find_statements(symbols, query->return_address, query->addresses, query->most);
}

size_t block_statements(struct symbols *symbols, uint64_t return_address, uint64_t *addresses,
                        size_t most)
{
    struct block_query query = {.return_address = return_address, .most = most};
    query.addresses = addresses;
    return symbols_read(symbols, read_block, &query) ? query.count : 0;
}
