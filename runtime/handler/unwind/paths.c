#include "runtime/handler/unwind/paths.h"

#include <dlfcn.h>

#include "arch/arch.h"
#include "base/common.h"
#include "runtime/handler/memory.h"

enum {
    MAX_INSTRUCTIONS = 4096,
    MAX_JUMPS = 64,
    MAX_FORKS = 16,
};

#define FIRST_SP (INT64_C(1) << 60)
#define FIRST_BP (INT64_C(1) << 61)

struct path {
    uintptr_t pc;
    struct frame_values values;
};

/* A depth-first search, which takes no jump twice. */
struct search {
    struct path at;
    bool is_partial; /* some path could not be followed */
    uintptr_t readable_page;
    unsigned instructions, jump_count, fork_count;
    uint32_t jumps[MAX_JUMPS];
    struct path forks[MAX_FORKS];
};

/* Generated code may be unmapped at any time, so only modules are read. */
static bool can_read(struct search *search, uintptr_t address, size_t size)
{
    struct dl_find_object object;
    for (uintptr_t page = address / PAGE_BYTES; page <= (address + size - 1) / PAGE_BYTES; page++) {
        if (page != search->readable_page && (_dl_find_object((void *)address, &object) != 0 ||
                                              !memory_is_readable(page * PAGE_BYTES)))
            return false;
        search->readable_page = page;
    }
    return address >= PAGE_BYTES && address + size > address;
}

static void fork_to(struct search *search, uintptr_t target)
{
    for (unsigned i = 0; i < search->jump_count; i++)
        if (search->jumps[i] == (uint32_t)target)
            return;
    if (search->jump_count == MAX_JUMPS || search->fork_count == MAX_FORKS) {
        search->is_partial = true;
        return;
    }
    search->jumps[search->jump_count++] = (uint32_t)target;
    search->forks[search->fork_count++] = (struct path){target, search->at.values};
}

/* Moves on by one instruction, or to another path, and gives the stack at a return that it passes.
 * False when no path is left. */
static bool advance(struct search *search, struct frame_values *at_return)
{
    struct flow flow = {.kind = FLOW_UNKNOWN};
    if (search->instructions++ < MAX_INSTRUCTIONS &&
        can_read(search, search->at.pc, FLOW_CODE_BYTES))
        flow = flow_at(search->at.pc, &search->at.values);
    if (flow.kind == FLOW_JUMP || flow.kind == FLOW_BRANCH)
        fork_to(search, flow.target);
    else if (flow.kind == FLOW_JUMP_BY_SLOT && flow.target % sizeof flow.target == 0 &&
             can_read(search, flow.target, sizeof flow.target))
        fork_to(search, *(const uintptr_t *)flow.target);
    else if (flow.kind == FLOW_JUMP_BY_SLOT || flow.kind == FLOW_UNKNOWN ||
             flow.kind == FLOW_TAIL_CALL)
        search->is_partial = true;
    if (flow.kind == FLOW_RETURN || flow.kind == FLOW_TAIL_CALL)
        *at_return = search->at.values;
    if (flow.kind == FLOW_NEXT || flow.kind == FLOW_BRANCH)
        search->at.pc = flow.next;
    else if (search->fork_count)
        search->at = search->forks[--search->fork_count];
    else
        return false;
    return true;
}

static struct rule rule_at_return(const struct frame_values *values)
{
    bool is_from_bp = values->sp >= FIRST_BP;
    struct rule rule =
        rule_make(is_from_bp ? RULE_FROM_BP : RULE_FROM_SP,
                  (uint64_t)(values->sp - (is_from_bp ? FIRST_BP : FIRST_SP)),
                  values->pc_source ? (uint64_t)(values->sp - values->pc_source) : 0,
                  values->bp_source ? (uint64_t)(values->sp - values->bp_source) : 0);
    bool is_plausible = rule_is_ordinary(rule) && rule.pc_slot <= rule.sp_words;
    return is_plausible ? rule : (struct rule){.kind = RULE_NO_TABLE};
}

struct rule paths_derive_rule(uintptr_t pc)
{
    struct search search = {.at = {pc, {.sp = FIRST_SP, .bp = FIRST_BP}}};
    struct rule rule = {.kind = RULE_NO_TABLE};
    for (bool has_more = true; has_more && rule.kind == RULE_NO_TABLE;) {
        struct frame_values at_return = {0};
        has_more = advance(&search, &at_return);
        rule = rule_at_return(&at_return);
    }
    return rule;
}

enum reach paths_reach(uintptr_t entry, uintptr_t pc)
{
    struct search search = {.at.pc = entry};
    struct frame_values at_return;
    while (search.at.pc != pc)
        if (!advance(&search, &at_return))
            return search.is_partial ? REACH_MAYBE : REACH_NEVER;
    return REACH_SURELY;
}
