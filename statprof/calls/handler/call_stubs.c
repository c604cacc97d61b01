#include "statprof/calls/handler/call_stubs.h"

#include "runtime/handler/modules.h"
#include "runtime/handler/sample.h"

void call_stubs_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                         struct stack *stack)
{
    (void)max_depth, (void)cut;
    uintptr_t pc = sample->registers.pc;
    /* With a caller found by the tables, the leaf is real code and not a wild jump's target. */
    if (!sample->in_handler || !sample->thread->meters.is_on || stack->depth < 2 ||
        (stack->flags & (SAMPLE_FAILED | SAMPLE_RECOVERED)) || stack->frames[0] != pc)
        return;
    uintptr_t target = stub_target((const uint8_t *)pc);
    if (!target || !module_map_is_hidden(target))
        return;
    stack->flags |= SAMPLE_IN_PROFILER;
    stack_drop_leaves(stack, 1);
}
