#include "symbols/by_name.h"

#include <string.h>

#include "symbols/state.h"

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
