/* The unwinder's knowledge of code: how to step over the frame at an address. */
#ifndef RUNTIME_HANDLER_UNWIND_RULE_H
#define RUNTIME_HANDLER_UNWIND_RULE_H

#include "arch/arch.h"

enum rule_kind {
    RULE_UNKNOWN, /* no module, or the decoder could not run; never cached */
    RULE_FROM_SP,
    RULE_FROM_BP,
    RULE_ROOT,
    RULE_SIGNAL,
    RULE_COMPLEX, /* needs a real step each time */
    RULE_NO_TABLE,
};

/* How to get from a frame to its caller. Slots count words down from the caller's sp, and 0 means
 * that the value is still in its register. */
struct rule {
    uint64_t sp_words : 24; /* the caller's sp, from this frame's sp or bp */
    uint64_t pc_slot : 16;  /* of the return address */
    uint64_t bp_slot : 16;
    uint64_t kind : 7;
    uint64_t is_hidden : 1;
};

static inline uintptr_t words_to_bytes(uintptr_t words)
{
    return words * sizeof(uintptr_t);
}

static inline bool rule_is_ordinary(struct rule rule)
{
    return rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_BP;
}

/* From distances in bytes. RULE_COMPLEX when they do not fit. */
static inline struct rule rule_make(enum rule_kind kind, uint64_t to_sp, uint64_t to_pc,
                                    uint64_t to_bp)
{
    const uint64_t word = sizeof(uintptr_t);
    struct rule rule = {to_sp / word, to_pc / word, to_bp / word, kind, false};
    bool fits = words_to_bytes(rule.sp_words) == to_sp && words_to_bytes(rule.pc_slot) == to_pc &&
                words_to_bytes(rule.bp_slot) == to_bp && (to_pc || HAS_LINK_REGISTER);
    return fits ? rule : (struct rule){.kind = RULE_COMPLEX};
}

#endif
