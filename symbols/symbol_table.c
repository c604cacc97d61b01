#include "symbols/symbol_table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"

/* Among aliases the best comes last, where the search finds it. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = COMPARE(a->size != 0, b->size != 0);
    order = order ? order : COMPARE(b->is_local, a->is_local);
    order = order ? order : COMPARE(strspn(b->name, "_"), strspn(a->name, "_"));
    order = order ? order : COMPARE(strcspn(b->name, "@"), strcspn(a->name, "@"));
    return order ? order : strcmp(b->name, a->name);
}

static void load_unwind_table(struct symbols *symbols)
{
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(symbols->module, &bias);
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        Elf_Data *data =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_WORD);
        const struct eh_frame_header *header = data ? data->d_buf : NULL;
        if (!header || data->d_size < sizeof *header || !eh_frame_header_is_usual(header))
            return;
        symbols->unwind_table = (const struct eh_frame_entry *)(header + 1);
        symbols->unwind_count = (data->d_size - sizeof *header) / sizeof *symbols->unwind_table;
        symbols->unwind_base = segment.p_vaddr;
    }
}

static uint64_t unwind_entry_start(const struct symbols *symbols, size_t index)
{
    return symbols->unwind_base + (uint64_t)symbols->unwind_table[index].function;
}

static size_t unwind_entries_up_to(const struct symbols *symbols, uint64_t address)
{
    size_t count;
    PARTITION_POINT(count, symbols->unwind_count, unwind_entry_start(symbols, count) <= address);
    return count;
}

uint64_t function_start(const struct symbols *symbols, uint64_t address)
{
    size_t after = unwind_entries_up_to(symbols, address);
    return after ? unwind_entry_start(symbols, after - 1) : address;
}

/* Local symbols follow the name of their source file. That has no folder, so it may repeat. */
static uint32_t unit_named(struct symbols *symbols, struct map *seen, const char *file)
{
    uint32_t id;
    if (!intern_text(&symbols->text, file, &id) || !id)
        return 0;
    uint64_t ordinal = map_get(seen, id) + 1;
    char numbered[NAME_MAX + 32];
    snprintf(numbered, sizeof numbered, "%s#%" PRIu64, file, ordinal);
    bool ok =
        map_put(seen, id, ordinal) && (ordinal == 1 || intern_text(&symbols->text, numbered, &id));
    return ok ? id : 0;
}

static void read_symbols(struct symbols *symbols, symbol_list *list, bool wants_variables)
{
    int count = dwfl_module_getsymtab(symbols->module);
    struct map seen_units = {0};
    uint32_t unit = 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &entry, &start, NULL, NULL, NULL);
        int type = name ? GELF_ST_TYPE(entry.st_info) : STT_TLS;
        if (type == STT_FILE && !wants_variables)
            unit = unit_named(symbols, &seen_units, name);
        if (type == STT_TLS || !*name || entry.st_shndx == SHN_UNDEF ||
            (type == STT_OBJECT) != wants_variables ||
            (!entry.st_size && (wants_variables || entry.st_shndx == SHN_ABS)))
            continue;
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        if (!ARRAY_PUSH(list,
                        (struct symbol){start, entry.st_size, name, is_local ? unit : 0, is_local}))
            break;
    }
    map_free(&seen_units);
    ARRAY_SORT(list, compare_symbols);
}

/* Assembly often leaves out sizes. Such a function ends with its section, or where the unwind
 * tables begin another; the next symbol ends it in any case. 0 for a symbol outside the code. */
static uint64_t guess_size(const struct symbols *symbols, uint64_t start)
{
    GElf_Shdr section;
    if (!code_section_at(symbols, start, &section))
        return 0;
    size_t next = unwind_entries_up_to(symbols, start);
    uint64_t end = section.sh_addr + section.sh_size;
    return (next < symbols->unwind_count ? min_u64(end, unwind_entry_start(symbols, next)) : end) -
           start;
}

Elf_Scn *code_section_at(const struct symbols *symbols, uint64_t address, GElf_Shdr *header)
{
    Dwarf_Addr bias;
    Elf *elf = dwfl_module_getelf(symbols->module, &bias);
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, header) && (header->sh_flags & SHF_EXECINSTR) &&
            address - header->sh_addr < header->sh_size)
            break;
    return section;
}

/* A label inside a function that has a size is no function. */
static void drop_labels(symbol_list *list)
{
    size_t kept = 0;
    uint64_t covered_end = 0;
    ARRAY_EACH(symbol, list) {
        if (symbol->size || symbol->start >= covered_end)
            list->items[kept++] = *symbol;
        covered_end = max_u64(covered_end, symbol->start + symbol->size);
    }
    list->count = kept;
}

void symbol_table_load(struct symbols *symbols)
{
    read_symbols(symbols, &symbols->functions, false);
    drop_labels(&symbols->functions);
    load_unwind_table(symbols);
}

static const struct symbol *last_up_to(const symbol_list *list, uint64_t address)
{
    size_t after;
    PARTITION_POINT(after, list->count, list->items[after].start <= address);
    return after ? &list->items[after - 1] : NULL;
}

const struct symbol *function_symbol_at(const struct symbols *symbols, uint64_t address)
{
    const struct symbol *symbol = last_up_to(&symbols->functions, address);
    if (!symbol)
        return NULL;
    uint64_t size = symbol->size ? symbol->size : guess_size(symbols, symbol->start);
    return address - symbol->start < size ? symbol : NULL;
}

const symbol_list *variable_symbols(struct symbols *symbols)
{
    if (!symbols->has_variables)
        read_symbols(symbols, &symbols->variables, true);
    symbols->has_variables = true;
    return &symbols->variables;
}

const struct symbol *variable_symbol_at(struct symbols *symbols, uint64_t address)
{
    const struct symbol *symbol = last_up_to(variable_symbols(symbols), address);
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}
