/* The shapes of Crystal's machine code for this processor. */
#ifndef ARCH_CRYSTAL_H
#define ARCH_CRYSTAL_H

#include "arch/x86_64/allocations.h"
#include "arch/x86_64/crystal_fiber.h"

#endif
