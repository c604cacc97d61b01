/* In each section the linker keeps an archive's members together, and the collector's global names
 * all have its prefix. So it reaches as far as no other global name comes between. */
#include "symbols/static_collector.h"

#include <string.h>

#include "formats/schema.h"
#include "symbols/symbol_table.h"

/* A name with a dot may be a cold part, which lies among the program's. */
static const struct symbol *farthest(const symbol_list *list, const struct symbol *from,
                                     ptrdiff_t step, const GElf_Shdr *section)
{
    const struct symbol *found = from;
    for (ptrdiff_t i = from - list->items; i >= 0 && (size_t)i < list->count; i += step) {
        const struct symbol *symbol = &list->items[i];
        bool has_prefix = is_collector_symbol(symbol->name);
        if ((!has_prefix && !symbol->is_local) ||
            symbol->start - section->sh_addr >= section->sh_size)
            break;
        if (has_prefix && !strchr(symbol->name, '.'))
            found = symbol;
    }
    return found;
}

static struct stretch stretch_around(struct symbols *symbols, const symbol_list *list,
                                     const struct symbol *anchor)
{
    GElf_Shdr header;
    Dwarf_Addr bias, address = anchor ? anchor->start : 0;
    Elf_Scn *section =
        anchor ? dwfl_module_address_section(symbols->module, &address, &bias) : NULL;
    if (!section || !gelf_getshdr(section, &header))
        return (struct stretch){0};
    const struct symbol *first = farthest(list, anchor, -1, &header);
    const struct symbol *last = farthest(list, anchor, 1, &header);
    return (struct stretch){first->start, last->start + last->size - first->start};
}

static struct stretch data_around(struct symbols *symbols, const char *name)
{
    const symbol_list *variables = variable_symbols(symbols);
    ARRAY_EACH(variable, variables)
        if (strcmp(variable->name, name) == 0)
            return stretch_around(symbols, variables, variable);
    return (struct stretch){0};
}

static void read_stretches(struct symbols *symbols, void *argument)
{
    struct static_collector *collector = argument;
    collector->code = stretch_around(symbols, &symbols->functions,
                                     function_symbol_at(symbols, collector->code.start));
    collector->data = data_around(symbols, "GC_free_space_divisor");
    collector->zeroed_data = data_around(symbols, "GC_gc_no");
}

struct static_collector static_collector_find(struct symbols *symbols, uint64_t address)
{
    struct static_collector collector = {.code.start = address};
    return symbols_read_table(symbols, read_stretches, &collector) ? collector
                                                                   : (struct static_collector){0};
}
