/* The layout of a trampoline. */
#ifndef ARCH_AARCH64_TRAMPOLINES_H
#define ARCH_AARCH64_TRAMPOLINES_H

enum {
    TRAMPOLINE_BYTES = 32,
    TRAMPOLINE_CALL_START = 16,
    TRAMPOLINE_CALL_BYTES = 4,
};

#endif
