/* The detours of patched functions, which have no unwind tables of their own. Signal-safe. */
#ifndef RUNTIME_HANDLER_UNWIND_DETOURS_H
#define RUNTIME_HANDLER_UNWIND_DETOURS_H

#include "arch/arch.h"

enum {
    MAX_DETOURS = 256
};

/* For good, and at most MAX_DETOURS times. One thread at a time. */
void detours_add(const struct detour *detour);
/* For an instruction in a detour, the address whose unwind rule holds there. Otherwise `pc`. */
uintptr_t detours_origin(uintptr_t pc);

#endif
