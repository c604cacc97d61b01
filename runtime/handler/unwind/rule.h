/* The unwinder's knowledge of code: how to step over the frame at an address. */
#ifndef RUNTIME_HANDLER_UNWIND_RULE_H
#define RUNTIME_HANDLER_UNWIND_RULE_H

#include <stdint.h>

enum rule_kind {
    RULE_UNKNOWN, /* no module, or the decoder could not run; never cached */
    RULE_FROM_SP,
    RULE_FROM_BP,
    RULE_ROOT,
    RULE_SIGNAL,
    RULE_COMPLEX, /* needs a real step each time */
    RULE_NO_TABLE,
};

/* How to get from a frame to its caller. The return address lies just below the caller's sp. */
struct rule {
    int32_t sp_offset; /* the caller's sp, from this frame's sp or bp */
    int16_t bp_offset; /* where bp is saved, from the caller's sp; 0 when it is unchanged */
    uint8_t kind;
    uint8_t is_hidden;
};

#endif
