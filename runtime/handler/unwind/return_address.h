/* Tells return addresses from other words of a stack, for code without unwind tables. */
#ifndef RUNTIME_HANDLER_UNWIND_RETURN_ADDRESS_H
#define RUNTIME_HANDLER_UNWIND_RETURN_ADDRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Whether `word` points just after a call instruction in a module's code. */
bool unwind_is_return_address(uintptr_t word);
bool unwind_is_stale_call_in_libc(uintptr_t return_address);

#endif
