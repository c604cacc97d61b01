/* Calls that leave their first argument on the stack, where a sample finds it. */
#ifndef ARCH_TRAMPOLINES_H
#define ARCH_TRAMPOLINES_H

#include "arch/x86_64/trampolines.h"

#endif
