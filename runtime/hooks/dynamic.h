/* The dynamic section of a loaded module: its symbols and its relocations. */
#ifndef RUNTIME_HOOKS_DYNAMIC_H
#define RUNTIME_HOOKS_DYNAMIC_H

#include <link.h>
#include <stdbool.h>

typedef ElfW(Sym) dynamic_entry;

struct relocations {
    const ElfW(Rela) * items;
    size_t count;
};

struct dynamic_module {
    uintptr_t bias;
    uintptr_t start, end;
    uintptr_t read_only_start, read_only_end; /* pages that the loader protects after relocating */
    const ElfW(Sym) * symbols;
    const char *names;
    const uint32_t *gnu_hash, *sysv_hash;
    struct relocations calls, data;
};

typedef void dynamic_visitor(const struct dynamic_module *module, void *argument);

/* Visits the module that holds `address`, or all of them when it is 0. Returns false if it had to
 * skip one that the loader is still relocating. */
bool dynamic_visit(uintptr_t address, dynamic_visitor *visit, void *argument);

/* The symbols of the module that holds `address`, which nobody may be unloading. It needs no lock:
 * a forked child inherits the loader's for good if another thread held it. */
bool dynamic_read_symbols(uintptr_t address, struct dynamic_module *module);

/* The module's own definition of `symbol`, or NULL. */
const dynamic_entry *dynamic_find_entry(const struct dynamic_module *module, const char *symbol);
void *dynamic_find_symbol(const struct dynamic_module *module, const char *symbol);
/* Whether the module calls a `symbol` that it does not define. */
bool dynamic_imports(const struct dynamic_module *module, const char *symbol);
/* The first definition of `symbol` in any loaded module, or NULL. Unlike dlsym this sees modules
 * loaded with RTLD_LOCAL, and leaves the host's dlerror alone. */
void *dynamic_find_anywhere(const char *symbol);
/* The same, in the module that holds `address`. */
void *dynamic_find_beside(uintptr_t address, const char *symbol);

#endif
