/* A jump replaces one instruction, which is moved to the detour. A thread sees either, so there is
 * no gate, and nobody to wait for. */
#ifndef ARCH_AARCH64_DETOUR_H
#define ARCH_AARCH64_DETOUR_H

enum {
    PATCH_BYTES = 4,
    PATCH_IS_ONE_INSTRUCTION = 1,
    DETOUR_REACH_BYTES = 120 << 20, /* from the function; a jump reaches 128 MB */
};

#endif
