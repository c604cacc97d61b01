/* Follows the paths through machine code that has no unwind tables. Signal-safe. */
#ifndef RUNTIME_HANDLER_UNWIND_PATHS_H
#define RUNTIME_HANDLER_UNWIND_PATHS_H

#include "runtime/handler/unwind/rule.h"

/* From what the code at `pc` does to the stack on its way to a return. RULE_NO_TABLE when no path
 * tells. */
struct rule paths_derive_rule(uintptr_t pc);

enum reach {
    REACH_NEVER = 1,
    REACH_MAYBE,
    REACH_SURELY,
};

/* Whether the function at `entry` can get to `pc` without a call. */
enum reach paths_reach(uintptr_t entry, uintptr_t pc);

#endif
