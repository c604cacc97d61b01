#include "symbols/by_name.h"

#include <string.h>

#include "base/common.h"
#include "formats/schema.h"
#include "symbols/symbol_table.h"

struct search {
    struct named_symbol *wanted;
    size_t count;
};

static bool has_address(const GElf_Sym *entry)
{
    int type = GELF_ST_TYPE(entry->st_info);
    return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
           (type == STT_FUNC || type == STT_OBJECT || type == STT_NOTYPE);
}

/* Global symbols come last in a table. */
static void read_named(struct symbols *symbols, void *argument)
{
    const struct search *search = argument;
    for (int i = 1, count = dwfl_module_getsymtab(symbols->module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name =
            dwfl_module_getsym_info(symbols->module, i, &entry, &start, NULL, NULL, NULL);
        for (size_t k = 0; name && has_address(&entry) && k < search->count; k++) {
            struct named_symbol *wanted = &search->wanted[k];
            if (*name == *wanted->name && strcmp(name, wanted->name) == 0)
                *wanted = (struct named_symbol){wanted->name, start, entry.st_size};
        }
    }
}

void symbols_find_named(struct symbols *symbols, struct named_symbol *wanted, size_t count)
{
    if (symbols_read_table(symbols, read_named, &(struct search){wanted, count}))
        return;
    for (size_t i = 0; i < count; i++)
        wanted[i].start = wanted[i].size = 0;
}

/* The linker keeps an archive's members together, and the collector's global names all have its
 * prefix. A name with a dot may be a cold part, which lies among the program's. */
static const struct symbol *farthest_of_collector(const symbol_list *list, const struct symbol *from,
                                                  ptrdiff_t step)
{
    const struct symbol *farthest = from;
    for (ptrdiff_t i = from - list->items; i >= 0 && (size_t)i < list->count; i += step) {
        const struct symbol *symbol = &list->items[i];
        if (!is_collector_symbol(symbol->name) && !symbol->is_local)
            break;
        if (is_collector_symbol(symbol->name) && !strchr(symbol->name, '.'))
            farthest = symbol;
    }
    return farthest;
}

static void read_collector(struct symbols *symbols, void *argument)
{
    struct named_symbol *code = argument;
    const struct symbol *anchor = function_symbol_at(symbols, code->start);
    if (!anchor)
        return;
    const struct symbol *last = farthest_of_collector(&symbols->functions, anchor, 1);
    code->start = farthest_of_collector(&symbols->functions, anchor, -1)->start;
    code->size = last->start + last->size - code->start;
}

struct named_symbol symbols_find_collector(struct symbols *symbols, uint64_t address)
{
    struct named_symbol code = {.start = address};
    return symbols_read_table(symbols, read_collector, &code) ? code : (struct named_symbol){0};
}
