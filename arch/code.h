/* Machine code and registers, for those who read code that is not their own: the plugins, and the
 * search for basic blocks. */
#ifndef ARCH_CODE_H
#define ARCH_CODE_H

#ifdef __aarch64__
#include "arch/aarch64/code.h"
#else
#include "arch/x86_64/code.h"
#endif

#endif
