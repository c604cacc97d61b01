/* Reads the plain entries of a module's unwind table, which are nearly all. Most samples of a short
 * run stop at an address that is new, and libunwind takes several times as long over one.
 * Signal-safe. */
#ifndef RUNTIME_HANDLER_UNWIND_FRAME_TABLE_H
#define RUNTIME_HANDLER_UNWIND_FRAME_TABLE_H

#include "runtime/handler/unwind/rule.h"

/* RULE_FROM_SP or RULE_FROM_BP; RULE_UNKNOWN leaves the address to the decoder. */
struct rule frame_table_rule(uintptr_t address);

#endif
