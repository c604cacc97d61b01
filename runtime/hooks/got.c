#include "runtime/hooks/got.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/state.h"
#include "runtime/hooks/dynamic.h"
#include "runtime/lock.h"

enum {
    MAX_HOOKS = 256,
    FILTER_BITS = 4096,
    MAX_PATCHES = 8192
};

struct hook_set {
    const struct hook *hooks[MAX_HOOKS];
    size_t count;
    uint8_t filter[FILTER_BITS / 8]; /* by the start of the name, to skip most imports quickly */
};

struct patch {
    void **slot;
    void *original;
};

struct pass {
    const struct hook_set *set;
    void (*apply)(const struct dynamic_module *module, void **slot, const struct hook *hook);
    bool found;
};

static struct hook_set in_force;
static struct patch *patches;
static size_t patch_count;
static uint64_t skipped_passes;

static unsigned filter_bit(const char *name)
{
    unsigned hash = 0;
    for (int i = 0; i < 8 && name[i]; i++)
        hash = hash * 31 + (unsigned char)name[i];
    return hash % FILTER_BITS;
}

static void set_add(struct hook_set *set, const struct hook *hook)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->hooks[i] == hook)
            return;
    if (set->count == MAX_HOOKS)
        return;
    unsigned bit = filter_bit(hook->symbol);
    set->filter[bit / 8] |= (uint8_t)(1U << bit % 8);
    set->hooks[set->count++] = hook;
}

static const struct hook *set_find(const struct hook_set *set, const char *name)
{
    unsigned bit = filter_bit(name);
    if (!(set->filter[bit / 8] >> bit % 8 & 1))
        return NULL;
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->hooks[i]->symbol, name) == 0)
            return set->hooks[i];
    return NULL;
}

static void write_slot(const struct dynamic_module *module, void **slot, void *value)
{
    size_t page_bytes = (size_t)getpagesize();
    uintptr_t page = (uintptr_t)slot & ~(page_bytes - 1);
    bool is_read_only = page >= module->read_only_start && page < module->read_only_end;
    if (is_read_only && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (is_read_only)
        mprotect((void *)page, page_bytes, PROT_READ);
}

static struct patch *find_patch(void **slot)
{
    for (size_t i = 0; i < patch_count; i++)
        if (patches[i].slot == slot)
            return &patches[i];
    return NULL;
}

static void patch_slot(const struct dynamic_module *module, void **slot, const struct hook *hook)
{
    /* A null slot is a weak import that the host tests for. */
    if (!*slot || *slot == hook->replacement)
        return;
    if (!patches)
        patches = agent_map(MAX_PATCHES * sizeof *patches);
    struct patch *patch = find_patch(slot);
    if (!patch && patches && patch_count < MAX_PATCHES)
        patch = &patches[patch_count++];
    /* Without a note the hook just stays for good, which is harmless. */
    if (patch)
        *patch = (struct patch){slot, *slot};
    write_slot(module, slot, hook->replacement);
}

static void restore_slot(const struct dynamic_module *module, void **slot, const struct hook *hook)
{
    struct patch *patch = find_patch(slot);
    if (patch && *slot == hook->replacement)
        write_slot(module, slot, patch->original);
}

static void visit_relocations(const struct dynamic_module *module, struct relocations relocations,
                              struct pass *pass)
{
    for (size_t i = 0; relocations.items && i < relocations.count; i++) {
        const ElfW(Rela) *relocation = &relocations.items[i];
        if (!relocation_is_slot(ELF64_R_TYPE(relocation->r_info)))
            continue;
        const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(relocation->r_info)];
        const struct hook *hook = set_find(pass->set, module->names + symbol->st_name);
        pass->found |= hook != NULL;
        if (hook && pass->apply)
            pass->apply(module, (void **)(module->bias + relocation->r_offset), hook);
    }
}

static void visit_module(const struct dynamic_module *module, void *pass)
{
    if (module_map_is_hidden(module->start))
        return;
    visit_relocations(module, module->calls, pass);
    visit_relocations(module, module->data, pass);
}

void got_add_hooks(const struct hook *hooks, size_t count)
{
    ASSERT_AGENT_LOCKED();
    for (size_t i = 0; i < count; i++)
        set_add(&in_force, &hooks[i]);
}

void got_patch_all(void)
{
    ASSERT_AGENT_LOCKED();
    if (!dynamic_visit(0, visit_module, &(struct pass){.set = &in_force, .apply = patch_slot}))
        skipped_passes++;
}

void got_restore_all(void)
{
    ASSERT_AGENT_LOCKED();
    dynamic_visit(0, visit_module, &(struct pass){.set = &in_force, .apply = restore_slot});
    memset(&in_force, 0, sizeof in_force);
}

static bool visit_one_hook(uintptr_t address, const struct hook *hook, struct pass pass)
{
    struct hook_set set = {0};
    set_add(&set, hook);
    pass.set = &set;
    dynamic_visit(address, visit_module, &pass);
    return pass.found;
}

bool got_patch_module(uintptr_t address, const struct hook *hook)
{
    return visit_one_hook(address, hook, (struct pass){.apply = patch_slot});
}

void got_restore_module(uintptr_t address, const struct hook *hook)
{
    visit_one_hook(address, hook, (struct pass){.apply = restore_slot});
}

bool got_module_imports(uintptr_t address, const char *symbol)
{
    return visit_one_hook(address, &(struct hook){symbol, NULL}, (struct pass){0});
}

static void rebind_relocations(const struct dynamic_module *module, struct relocations relocations,
                               slot_chooser *choose)
{
    for (size_t i = 0; relocations.items && i < relocations.count; i++) {
        const ElfW(Rela) *relocation = &relocations.items[i];
        const ElfW(Sym) *symbol = &module->symbols[ELF64_R_SYM(relocation->r_info)];
        void **slot = (void **)(module->bias + relocation->r_offset);
        void *chosen = relocation_is_slot(ELF64_R_TYPE(relocation->r_info))
                           ? choose(module->names + symbol->st_name, *slot)
                           : NULL;
        if (chosen)
            write_slot(module, slot, chosen);
    }
}

static void copy_module(const struct dynamic_module *module, void *copy)
{
    *(struct dynamic_module *)copy = *module;
}

/* `choose` runs outside the visit, which holds a lock of the loader's. */
void got_rebind_module(uintptr_t address, slot_chooser *choose)
{
    struct dynamic_module module = {0};
    dynamic_visit(address, copy_module, &module);
    rebind_relocations(&module, module.calls, choose);
    rebind_relocations(&module, module.data, choose);
}

static int read_counters(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

uint64_t got_loader_changes(void)
{
    uint64_t changes = 0;
    dl_iterate_phdr(read_counters, &changes);
    return changes + skipped_passes;
}
