/* The counter of calls is hidden from samples with the rest of the agent, but the program reaches
 * it through stubs in its own procedure linkage table. This hides those too. */
#include <string.h>

#include "runtime/handler/modules.h"
#include "runtime/handler/sample.h"

/* Where the `jmp *slot(%rip)` at `code` leads, or 0. It is about to run, so it can be read, and
 * each byte is read only when those before it promise a longer instruction. */
static uintptr_t stub_target(const uint8_t *code)
{
    enum {
        BOUND_PREFIX = 0xf2,
        JUMP_BYTES = 6
    };
    if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa) /* endbr64 */
        code += 4;
    code += code[0] == BOUND_PREFIX;
    if (code[0] != 0xff || code[1] != 0x25)
        return 0;
    int32_t displacement;
    uintptr_t target;
    memcpy(&displacement, code + 2, sizeof displacement);
    memcpy(&target, code + JUMP_BYTES + displacement, sizeof target);
    return target;
}

void call_stubs_decorate(const struct sample *sample, uint32_t max_depth, struct cut *cut,
                         struct stack *stack)
{
    (void)max_depth, (void)cut;
    uintptr_t pc = sample->registers.pc;
    /* With a caller found by the tables, the leaf is real code and not a wild jump's target. */
    if (!sample->in_handler || !sample->thread->extensions[EXTENSION_CALLS] || stack->depth < 2 ||
        (stack->flags & (SAMPLE_FAILED | SAMPLE_RECOVERED)) || stack->frames[0] != pc)
        return;
    uintptr_t target = stub_target((const uint8_t *)pc);
    if (!target || !module_map_is_hidden(target))
        return;
    stack->depth--;
    memmove(stack->frames, stack->frames + 1, stack->depth * sizeof *stack->frames);
    memmove(stack->positions, stack->positions + 1, stack->depth * sizeof *stack->positions);
}
