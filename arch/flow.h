/* What an instruction does to the flow of control and to the frame. Signal-safe. */
#ifndef ARCH_FLOW_H
#define ARCH_FLOW_H

#include <stdint.h>

enum {
    FLOW_CODE_BYTES = 16 /* that must be readable at an instruction */
};

enum flow_kind {
    FLOW_NEXT, /* a call too */
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_JUMP_BY_SLOT, /* the target is the slot's address */
    FLOW_RETURN,
    FLOW_TAIL_CALL, /* to an unknown function */
    FLOW_TRAP,
    FLOW_UNKNOWN, /* it may go anywhere */
};

struct flow {
    enum flow_kind kind;
    uintptr_t next, target;
};

/* Values to follow through code. Start sp and bp far from 0, which stands for any other value. */
struct frame_values {
    int64_t sp, bp;
    int64_t
        bp_source;   /* where bp was last loaded from, unless it had been stored there meanwhile */
    int64_t bp_copy; /* where it was first stored since then */
    int64_t pc_source, pc_copy; /* the same for the return address */
};

/* After a return, sp is the caller's. */
struct flow flow_at(uintptr_t address, struct frame_values *values);

#endif
