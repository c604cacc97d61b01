/* The shapes of Crystal's machine code for this processor. */
#ifndef ARCH_CRYSTAL_H
#define ARCH_CRYSTAL_H

#include "arch/allocations.h"

#ifdef __aarch64__
#include "arch/aarch64/crystal_fiber.h"
#else
#include "arch/x86_64/crystal_fiber.h"
#endif

#endif
