/* In assembly, because C can neither name nor set the stack pointer at a call. */
#include "arch/aarch64/thunk.h"

#include "arch/stack_calls.h"

// clang-format off
ASSEMBLY_FUNCTION(thunk_call,
    OPEN_FRAME(16)
    "str x29, [x2]\n"
    "blr x1\n"
    CLOSE_FRAME(16)
    "ret\n");

ASSEMBLY_FUNCTION(call_on_stack,
    OPEN_FRAME(16)
    ".cfi_def_cfa_register x29\n"
    "mov sp, x2\n"
    "blr x1\n"
    "mov sp, x29\n"
    CLOSE_FRAME(16)
    "ret\n");
// clang-format on
