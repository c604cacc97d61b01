#include "runtime/handler/unwind/rules.h"

#include <dlfcn.h>
#include <string.h>

#include "runtime/handler/memory.h"
#include "runtime/handler/modules.h"
#include "runtime/handler/unwind/decoder.h"
#include "runtime/handler/unwind/frame_table.h"
#include "runtime/handler/unwind/return_address.h"

enum {
    MAX_PREFETCHED_FRAMES = 256
};

struct rule_cache rule_cache;

bool unwind_prepare(void)
{
    if (!rule_cache.sets)
        rule_cache.sets = agent_map(sizeof *rule_cache.sets << CACHE_BITS);
    return rule_cache.sets != NULL;
}

void unwind_forget_rules(void)
{
    rule_cache.epoch += UINT64_C(0x9e3779b97f4a7c15);
}

static void remember(uintptr_t address, uint64_t epoch, uint64_t bits)
{
    struct cached_rule *ways = ways_for(address);
    ways[1].check = ways[0].check;
    ways[1].rule = ways[0].rule;
    ways[0].check = address ^ epoch ^ bits;
    ways[0].rule = bits;
}

static uint64_t bits_of(struct rule rule)
{
    uint64_t bits;
    memcpy(&bits, &rule, sizeof bits);
    return bits;
}

/* Where unwind tables do not tell. */
static bool is_signal_return(uintptr_t address)
{
    uintptr_t code = signal_return_candidate(address);
    return code && memory_is_readable(code) && memory_is_readable(code + SIGNAL_RETURN_BYTES - 1) &&
           code_is_signal_return(code);
}

static bool is_in_bare_stub(uintptr_t address)
{
    return HAS_LINK_REGISTER && memory_is_readable(address - STUB_REACH_BYTES) &&
           memory_is_readable(address + STUB_REACH_BYTES) && is_bare_stub((const uint8_t *)address);
}

static __attribute__((noinline)) struct rule learn_rule(uintptr_t address, uint64_t epoch)
{
    struct dl_find_object object;
    if (_dl_find_object((void *)address, &object) != 0)
        return (struct rule){.kind = RULE_UNKNOWN};
    struct rule rule =
        is_signal_return(address) ? (struct rule){.kind = RULE_SIGNAL} : frame_table_rule(address);
    if (rule.kind == RULE_UNKNOWN)
        rule = decoder_derive_rule(address);
    if (rule.kind == RULE_NO_TABLE && is_in_bare_stub(address))
        rule = rule_make(RULE_FROM_SP, 0, 0, 0);
    rule.is_hidden = module_map_is_hidden(address);
    if (rule.kind != RULE_UNKNOWN)
        remember(address, epoch, bits_of(rule));
    return rule;
}

struct rule unwind_rule_for(uintptr_t address)
{
    uint64_t epoch = rule_cache.epoch;
    uint64_t bits = cached_bits(address, epoch);
    return bits ? rule_of(bits) : learn_rule(address, epoch);
}

void unwind_prefetch(const struct stack *similar)
{
    for (size_t i = 0; i < min_u64(similar->depth, MAX_PREFETCHED_FRAMES); i++) {
        __builtin_prefetch(ways_for(FRAME_VALUE(similar->frames[i])));
        __builtin_prefetch((const uintptr_t *)similar->positions[i] - 1);
    }
}

/* These answers are kept among the rules, under scrambled addresses. */
struct rule unwind_likely_rule(uintptr_t pc)
{
    uint64_t address = mix_bits(pc), epoch = rule_cache.epoch;
    uint64_t bits = cached_bits(address, epoch);
    if (!bits)
        remember(address, epoch, bits = bits_of(paths_derive_rule(pc)));
    return rule_of(bits);
}

/* For a function that points bp at its saved bp and return address. Otherwise 0. */
static uintptr_t sp_by_bp(uintptr_t return_address, uintptr_t bp)
{
    struct rule rule = unwind_rule_for(return_address - 1);
    bool has_record = rule.kind == RULE_FROM_SP && rule.bp_slot && rule.pc_slot == rule.bp_slot - 1;
    return has_record ? bp + words_to_bytes(rule.bp_slot) - words_to_bytes(rule.sp_words) : 0;
}

struct registers unwind_caller_at(uintptr_t slot, const uintptr_t record[2])
{
    struct registers caller = {
        .pc = code_address(record[1]), .sp = slot + sizeof slot, .bp = record[0]};
    if (HAS_LINK_REGISTER)
        caller.sp = max_u64(round_up(caller.sp, STACK_ALIGNMENT), sp_by_bp(caller.pc, caller.bp));
    return caller;
}

enum reach unwind_reach(uintptr_t word, uintptr_t pc)
{
    uint64_t address = mix_bits(mix_bits(pc) + word), epoch = rule_cache.epoch;
    uint64_t reach = cached_bits(address, epoch);
    /* Only now, since it costs system calls, which a deep recursion would pay for every frame. */
    if (!reach && !unwind_is_return_address(word))
        return REACH_NEVER;
    if (!reach)
        remember(address, epoch, reach = unwind_call_reaches(word, pc));
    return (enum reach)reach;
}
