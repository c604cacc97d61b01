/* A lock-free table of rules by address, filled from unwind tables on a miss. */
#ifndef RUNTIME_HANDLER_UNWIND_RULES_H
#define RUNTIME_HANDLER_UNWIND_RULES_H

#include <stdatomic.h>

#include "runtime/handler/stack.h"
#include "runtime/handler/unwind/paths.h"

enum {
    CACHE_BITS = 14,
    CACHE_WAYS = 2,
};

/* `check` is the key xor the rule, so an entry torn by two writers matches nothing. */
struct cached_rule {
    _Atomic uint64_t check, rule;
};

struct rule_cache {
    struct cached_rule (*sets)[CACHE_WAYS];
    _Atomic uint64_t epoch; /* a key is an address xor this */
};

extern struct rule_cache rule_cache;

bool unwind_prepare(void);

/* The rest is signal-safe. */

static inline struct cached_rule *ways_for(uintptr_t address)
{
    return rule_cache.sets[(address ^ address >> CACHE_BITS) & ((1U << CACHE_BITS) - 1)];
}

/* The rule's bits, or 0 when it is not cached. */
static inline uint64_t cached_bits(uintptr_t address, uint64_t epoch)
{
    struct cached_rule *ways = ways_for(address);
    for (int way = 0; way < CACHE_WAYS; way++) {
        uint64_t bits = atomic_load_explicit(&ways[way].rule, memory_order_relaxed);
        if ((atomic_load_explicit(&ways[way].check, memory_order_relaxed) ^ bits) ==
            (address ^ epoch))
            return bits;
    }
    return 0;
}

static inline struct rule rule_of(uint64_t bits)
{
    return (union {
               uint64_t bits;
               struct rule rule;
           }){bits}
        .rule;
}

struct rule unwind_rule_for(uintptr_t address);
void unwind_forget_rules(void);

/* Between two samples the program evicts the rules from the processor's caches, and a walk would
 * wait for each in turn. This asks at once for all that an earlier stack needed. */
void unwind_prefetch(const struct stack *similar);

/* For code without tables: the rule that its instructions suggest, and whether `word` is the return
 * address of a call that leads to it. */
struct rule unwind_likely_rule(uintptr_t pc);
enum reach unwind_reach(uintptr_t word, uintptr_t pc);
/* The caller, by a copy of the saved bp and return address that end at `slot`. With a link register
 * they need not lie at the top of their frame, so the caller's own bp has to tell its sp. */
struct registers unwind_caller_at(uintptr_t slot, const uintptr_t record[2]);

#endif
