/* Tells return addresses from other words of a stack, for code without unwind tables. */
#ifndef RUNTIME_HANDLER_UNWIND_RETURN_ADDRESS_H
#define RUNTIME_HANDLER_UNWIND_RETURN_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/handler/unwind/paths.h"

/* Whether `word` points just after a call instruction in a module's code. */
bool unwind_is_return_address(uintptr_t word);
/* Whether the call before a return address can have led to the code at `pc`, by tail calls too. If
 * not, it is left over from an earlier call. */
enum reach unwind_call_reaches(uintptr_t return_address, uintptr_t pc);

#endif
