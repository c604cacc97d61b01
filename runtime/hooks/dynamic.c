#include "runtime/hooks/dynamic.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "runtime/handler/state.h"

struct visit {
    uintptr_t address;
    dynamic_visitor *visit;
    void *argument;
    bool saw_all;
};

static void read_dynamic(const ElfW(Dyn) * entry, struct dynamic_module *module)
{
    size_t relative_count = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader adds the bias in place, except where the section is read-only. */
        uintptr_t value = entry->d_un.d_ptr;
        const void *pointer = (const void *)(value < module->bias ? value + module->bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            module->symbols = pointer;
            break;
        case DT_STRTAB:
            module->names = pointer;
            break;
        case DT_GNU_HASH:
            module->gnu_hash = pointer;
            break;
        case DT_HASH:
            module->sysv_hash = pointer;
            break;
        case DT_JMPREL:
            module->calls.items = pointer;
            break;
        case DT_PLTRELSZ:
            module->calls.count = value / sizeof(ElfW(Rela));
            break;
        case DT_RELA:
            module->data.items = pointer;
            break;
        case DT_RELASZ:
            module->data.count = value / sizeof(ElfW(Rela));
            break;
        case DT_RELACOUNT:
            relative_count = value;
            break;
        default:
            break;
        }
    }
    /* Relative relocations come first, are by far the most, and name no symbol. */
    if (module->data.items && relative_count <= module->data.count) {
        module->data.items += relative_count;
        module->data.count -= relative_count;
    }
}

static const ElfW(Dyn) *
    read_segments(const struct dl_phdr_info *info, struct dynamic_module *module)
{
    const uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    const ElfW(Dyn) *dynamic = NULL;
    *module = (struct dynamic_module){.bias = info->dlpi_addr, .start = UINTPTR_MAX};
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            module->start = min_u64(module->start, start);
            module->end = max_u64(module->end, start + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_RELRO) {
            module->read_only_start = start & page_mask;
            module->read_only_end = (start + segment->p_memsz) & page_mask;
        } else if (segment->p_type == PT_DYNAMIC) {
            dynamic = (const ElfW(Dyn) *)start;
        }
    }
    return dynamic;
}

/* Another module may lie in a gap between them. */
static bool segments_hold(const struct dl_phdr_info *info, uintptr_t address)
{
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_LOAD &&
            address - (info->dlpi_addr + info->dlpi_phdr[i].p_vaddr) < info->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

static int visit_one(struct dl_phdr_info *info, size_t size, void *argument)
{
    struct visit *visit = argument;
    struct dynamic_module module;
    struct dl_find_object object;
    (void)size;
    const ElfW(Dyn) *dynamic = read_segments(info, &module);
    if (!dynamic || (visit->address && !segments_hold(info, visit->address)))
        return 0;
    /* The agent is relocated, and is visited even on a glibc that lacks this function. */
    if (visit->address != (uintptr_t)&agent && _dl_find_object((void *)dynamic, &object) != 0) {
        visit->saw_all = false;
        return 0;
    }
    read_dynamic(dynamic, &module);
    if (module.symbols && module.names)
        visit->visit(&module, visit->argument);
    return 0;
}

bool dynamic_visit(uintptr_t address, dynamic_visitor *visit, void *argument)
{
    struct visit state = {address, visit, argument, true};
    dl_iterate_phdr(visit_one, &state);
    return state.saw_all;
}

bool dynamic_read_symbols(uintptr_t address, struct dynamic_module *module)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0 || !object.dlfo_link_map->l_ld)
        return false;
    *module = (struct dynamic_module){.bias = object.dlfo_link_map->l_addr};
    read_dynamic(object.dlfo_link_map->l_ld, module);
    return module->symbols && module->names;
}

static const dynamic_entry *definition_at(const struct dynamic_module *module, uint32_t index,
                                          const char *symbol)
{
    const ElfW(Sym) *entry = &module->symbols[index];
    if (entry->st_shndx == SHN_UNDEF || strcmp(module->names + entry->st_name, symbol) != 0)
        return NULL;
    return entry;
}

static const dynamic_entry *find_by_gnu_hash(const struct dynamic_module *module,
                                             const char *symbol)
{
    const uint32_t *table = module->gnu_hash;
    uint32_t bucket_count = table[0];
    uint32_t first_hashed = table[1];
    const uint32_t *buckets = table + 4 + (size_t)table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chains = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *at = symbol; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    for (; index && index >= first_hashed; index++) {
        const dynamic_entry *found = definition_at(module, index, symbol);
        if (found || (chains[index - first_hashed] & 1))
            return found;
    }
    return NULL;
}

const dynamic_entry *dynamic_find_entry(const struct dynamic_module *module, const char *symbol)
{
    if (module->gnu_hash)
        return find_by_gnu_hash(module, symbol);
    const dynamic_entry *found = NULL;
    for (uint32_t index = 0; module->sysv_hash && index < module->sysv_hash[1] && !found; index++)
        found = definition_at(module, index, symbol);
    return found;
}

void *dynamic_find_symbol(const struct dynamic_module *module, const char *symbol)
{
    const dynamic_entry *entry = dynamic_find_entry(module, symbol);
    return entry ? (void *)(module->bias + entry->st_value) : NULL;
}

static bool names_import(const struct dynamic_module *module, const ElfW(Rela) * relocations,
                         size_t count, const char *symbol)
{
    for (size_t i = 0; relocations && i < count; i++) {
        const dynamic_entry *entry = &module->symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (entry->st_shndx == SHN_UNDEF && strcmp(module->names + entry->st_name, symbol) == 0)
            return true;
    }
    return false;
}

/* By the relocations: the hash table of a module that exports nothing does not count its symbols.
 */
bool dynamic_imports(const struct dynamic_module *module, const char *symbol)
{
    return names_import(module, module->calls.items, module->calls.count, symbol) ||
           names_import(module, module->data.items, module->data.count, symbol);
}

struct search {
    const char *symbol;
    void *found;
};

static void search_module(const struct dynamic_module *module, void *argument)
{
    struct search *search = argument;
    if (!search->found)
        search->found = dynamic_find_symbol(module, search->symbol);
}

void *dynamic_find_beside(uintptr_t address, const char *symbol)
{
    struct dynamic_module module;
    return dynamic_read_symbols(address, &module) ? dynamic_find_symbol(&module, symbol) : NULL;
}

void *dynamic_find_anywhere(const char *symbol)
{
    struct search search = {symbol, NULL};
    dynamic_visit(0, search_module, &search);
    return search.found;
}
