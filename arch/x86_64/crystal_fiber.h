/* What Crystal's Fiber.swapcontext leaves on the stack of a fiber that it parks. */
#ifndef ARCH_X86_64_CRYSTAL_FIBER_H
#define ARCH_X86_64_CRYSTAL_FIBER_H

#include <stdint.h>

/* The caller's stack pointer is just above it. */
struct parked_registers {
    uintptr_t inner[4], frame_pointer, outer[2], return_address;
};

#endif
