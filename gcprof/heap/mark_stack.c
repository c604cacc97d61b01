#include "gcprof/heap/mark_stack.h"

#include "gcprof/binding/collector.h"
#include "runtime/handler/memory.h"

/* No pointers, so pushing them changes nothing. The first keeps the second off the bottom of an
 * empty stack, where `bottom` would pass for `top`. */
static GC_word padding, token;

static bool has_token_on_top(const volatile struct mark_stack *stack)
{
    const struct mark_stack copy = *stack;
    return (uintptr_t)copy.bottom % sizeof(struct mark_entry) == 0 &&
           (uintptr_t)copy.top % sizeof(struct mark_entry) == 0 && copy.bottom <= copy.top &&
           copy.top < copy.limit && ((uintptr_t)copy.limit - (uintptr_t)copy.bottom) % 4096 == 0 &&
           memory_is_readable((uintptr_t)copy.top) && copy.top->start == (GC_word)&token;
}

const volatile struct mark_stack *mark_stack_find(GC_word data_start, GC_word data_end)
{
    collector.push_all(&padding, &padding + 1);
    collector.push_all(&token, &token + 1);
    for (GC_word at = data_start; at + sizeof(struct mark_stack) <= data_end; at += sizeof at)
        if (has_token_on_top((const void *)at))
            return (const void *)at;
    return NULL;
}
