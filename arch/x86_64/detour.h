/* A jump replaces a few bytes at the function's start, and the instructions that it covers are
 * moved to the detour. It begins at the first instruction that is long enough to be swapped, in one
 * store, for a gate: a loop that keeps threads out while the other bytes change. */
#ifndef ARCH_X86_64_DETOUR_H
#define ARCH_X86_64_DETOUR_H

enum {
    PATCH_BYTES = 5,
    PATCH_IS_ONE_INSTRUCTION = 0, /* in what it replaces */
    DETOUR_REACH_BYTES = 1 << 30, /* from the function, which leaves as much for its operands */
};

#endif
