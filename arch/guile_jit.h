/* The shapes of the machine code that Guile's JIT writes for this processor. */
#ifndef ARCH_GUILE_JIT_H
#define ARCH_GUILE_JIT_H

#ifdef __aarch64__
#include "arch/aarch64/guile_jit.h"
#else
#include "arch/x86_64/guile_jit.h"
#endif

#endif
