/* A tiny interpreter, in which a native profile sees only `interpret`. See docs/plugins.md. */
#include "tiny.h"

#include <stdatomic.h>
#include <stddef.h>

const struct tiny_call *volatile tiny_innermost;

static __attribute__((noinline)) void interpret(const struct tiny_procedure *procedure)
{
    struct tiny_call call = {procedure, tiny_innermost};
    /* A sample may come at any instruction, so the record is complete before it is linked. */
    atomic_signal_fence(memory_order_release);
    tiny_innermost = &call;
    for (volatile long step = 0; step < procedure->steps; step++)
        continue;
    if (procedure->callee)
        interpret(procedure->callee);
    tiny_innermost = call.caller;
}

int main(void)
{
    static const struct tiny_procedure parse = {"parse", 12, 3000000, NULL};
    static const struct tiny_procedure load = {"load", 4, 1000000, &parse};
    for (int i = 0; i < 50; i++)
        interpret(&load);
    return 0;
}
