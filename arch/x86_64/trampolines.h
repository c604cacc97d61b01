/* The layout of a trampoline. */
#ifndef ARCH_X86_64_TRAMPOLINES_H
#define ARCH_X86_64_TRAMPOLINES_H

enum {
    TRAMPOLINE_BYTES = 16,
    TRAMPOLINE_CALL_START = 5,
    TRAMPOLINE_CALL_BYTES = 6,
};

#endif
