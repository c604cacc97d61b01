/* The module map. A module is defined for the recorder when a stack first passes through it, which
 * needs neither the loader's lock nor a hook on dlopen. Everything here is signal-safe. */
#ifndef RUNTIME_HANDLER_MODULES_H
#define RUNTIME_HANDLER_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct code_module {
    uintptr_t start, end;
    uintptr_t code_start, code_end;
    const void *eh_frame_header;
    uintptr_t tables_end; /* of the segment that holds that header, or 0 */
};

/* False when no loaded module holds the address. Defines the module if it is new. */
bool module_map_find(uintptr_t address, struct code_module *module);

/* Tells apart modules that were loaded at one address in turn. 0 when none holds the address.
 * Nobody may be unloading it meanwhile. */
uint64_t module_identity(uintptr_t address);

/* Call after dlclose. True when a module that samples have seen is gone. */
bool module_map_drop_unloaded(void);

/* Frames of the module that holds `address` are the profiler's own, and are cut from stacks. */
void module_map_hide(uintptr_t address);
bool module_map_is_hidden(uintptr_t address);

#endif
