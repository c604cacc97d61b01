/* What Crystal's Fiber.swapcontext leaves on the stack of a fiber that it parks. */
#ifndef ARCH_AARCH64_CRYSTAL_FIBER_H
#define ARCH_AARCH64_CRYSTAL_FIBER_H

#include <stdint.h>

/* The caller's stack pointer is just above it. */
struct parked_registers {
    uintptr_t vectors[8], return_address, frame_pointer, others[12];
};

#endif
