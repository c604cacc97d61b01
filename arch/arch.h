/* All that code elsewhere may know of the processor. Each processor's folder has these headers,
 * with the same names in them. Everything in them is signal-safe. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "arch/detour.h"
#include "arch/flow.h"
#include "arch/stack_calls.h"

#ifdef __aarch64__
#include "arch/aarch64/call.h"
#include "arch/aarch64/machine.h"
#include "arch/aarch64/prologue.h"
#include "arch/aarch64/registers.h"
#include "arch/aarch64/thunk.h"
#else
#include "arch/x86_64/call.h"
#include "arch/x86_64/machine.h"
#include "arch/x86_64/prologue.h"
#include "arch/x86_64/registers.h"
#include "arch/x86_64/thunk.h"
#endif

#endif
