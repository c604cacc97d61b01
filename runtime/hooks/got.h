/* Hooks, made by patching the slots through which modules call each other. This works the same
 * whether the agent was preloaded, linked in any order or loaded late, and costs nothing when off.
 *
 * A hook must keep working after it is removed, since the host may have copied its address. The
 * agent's own slots are never patched, so a hook on a libc function just calls that function.
 * Changing hooks needs the agent's lock while a recording runs. */
#ifndef RUNTIME_HOOKS_GOT_H
#define RUNTIME_HOOKS_GOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hook {
    const char *symbol;
    void *replacement;
};

/* A struct hook. It does not compile unless the replacement has the type of `function`. */
#define HOOK(function, replacement) HOOK_LIKE(#function, function, replacement)
/* For a symbol that no header here declares. */
#define HOOK_LIKE(symbol, function, replacement)                                                   \
    {                                                                                              \
        symbol, _Generic((__typeof__(replacement) *)0, __typeof__(function) * : (replacement))     \
    }

/* Adds hooks to the set in force. They reach the modules at the next got_patch_all, which follows
 * every probe's `attach` and `modules_changed`. Adding a table again changes nothing. */
void got_add_hooks(const struct hook *hooks, size_t count);
void got_patch_all(void);
/* Restores every slot and empties the set. */
void got_restore_all(void);

/* One hook in the one module that holds `address`, outside the set. Patching returns whether the
 * module had a slot for it. */
bool got_patch_module(uintptr_t address, const struct hook *hook);
void got_restore_module(uintptr_t address, const struct hook *hook);

/* For good, gives each slot of the module that holds `address` what `choose` returns, unless NULL.
 */
typedef void *slot_chooser(const char *symbol, void *bound);
void got_rebind_module(uintptr_t address, slot_chooser *choose);

/* Whether the module that holds `address` calls `symbol` through a slot. */
bool got_module_imports(uintptr_t address, const char *symbol);

/* Changes whenever a module is loaded or unloaded. */
uint64_t got_loader_changes(void);

#endif
