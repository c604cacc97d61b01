/* A call whose instruction tells where it goes, or which slot holds that address. */
#ifndef ARCH_FIXED_CALL_H
#define ARCH_FIXED_CALL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct fixed_call {
    size_t length; /* 0 for any other instruction */
    uint64_t target;
    bool is_through_slot;
};

#endif
