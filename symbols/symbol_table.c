#include "symbols/symbol_table.h"

#include <libiberty/demangle.h>
#include <string.h>

#include "base/common.h"

/* Among aliases the best comes last, where the search finds it. */
static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    int order = COMPARE(a->binding != STB_LOCAL, b->binding != STB_LOCAL);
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

void symbol_table_load(struct symbols *symbols)
{
    int count = dwfl_module_getsymtab(symbols->module);
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &entry, &start, NULL, NULL, NULL);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF || entry.st_size == 0)
            continue;
        int type = GELF_ST_TYPE(entry.st_info);
        symbol_list *list = type == STT_OBJECT ? &symbols->variables : &symbols->functions;
        if (type != STT_TLS && !ARRAY_PUSH(list, (struct symbol){start, entry.st_size, name,
                                                                 GELF_ST_BIND(entry.st_info)}))
            break;
    }
    ARRAY_SORT(&symbols->functions, compare_symbols);
    ARRAY_SORT(&symbols->variables, compare_symbols);
    load_unwind_table(symbols);
}

const struct symbol *symbol_find(const symbol_list *list, uint64_t address)
{
    size_t after;
    PARTITION_POINT(after, list->count, list->items[after].start <= address);
    const struct symbol *symbol = after ? &list->items[after - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

static uint64_t unwind_entry_start(const struct symbols *symbols, size_t index)
{
    return symbols->unwind_base + (uint64_t)symbols->unwind_table[index].function;
}

uint64_t function_start(const struct symbols *symbols, uint64_t address)
{
    size_t after;
    PARTITION_POINT(after, symbols->unwind_count, unwind_entry_start(symbols, after) <= address);
    return after ? unwind_entry_start(symbols, after - 1) : address;
}

static void cut_suffixes(char *name)
{
    static const char *const suffixes[] = {".cold",     ".part.", ".isra.", ".constprop.",
                                           ".lto_priv", ".llvm.", "@@",     "@GLIBC"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *suffix = strstr(name, suffixes[i]);
        if (suffix && suffix != name)
            *suffix = '\0';
    }
}

const char *readable_name(struct symbols *symbols, const char *name)
{
    char *plain = name ? strdup(name) : NULL;
    if (!plain)
        return name;
    cut_suffixes(plain);
    char *demangled = plain[0] == '_' ? cplus_demangle(plain, DMGL_AUTO | DMGL_ANSI) : NULL;
    const char *kept = intern_copy(&symbols->text, demangled ? demangled : plain);
    free(demangled);
    free(plain);
    return kept ? kept : name;
}
