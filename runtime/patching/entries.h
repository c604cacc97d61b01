/* Hooks for functions that are called without a slot, made by patching their first instructions.
 * Other threads may be running. All of this needs the agent's lock.
 *
 * A compiler may have copied a small function into its callers, or may count on the registers that
 * a leaf function leaves alone; see CALL_KEEPING_REGISTERS. */
#ifndef RUNTIME_PATCHING_ENTRIES_H
#define RUNTIME_PATCHING_ENTRIES_H

#include <stddef.h>
#include <stdint.h>

enum entry_outcome {
    ENTRY_PATCHED,
    ENTRY_IS_UNMOVABLE,
    ENTRY_HAS_NO_ROOM, /* for its detour */
    ENTRY_IS_PROTECTED,
    ENTRY_IS_IN_USE, /* some thread may be among its first instructions */
};

struct entry_hook {
    uintptr_t entry;
    void *replacement;
    /* Before the patch, this is given what the hook must call, which works for good. */
    void **original;
    enum entry_outcome outcome;
};

/* Sets each one's outcome. */
void entries_patch(struct entry_hook *hooks, size_t count);
void entries_restore_all(void);
/* For a failure: a clause with its reason and its remedy. */
const char *entry_obstacle(enum entry_outcome outcome);

#endif
