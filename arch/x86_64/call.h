/* The direct call of x86-64, as it is found before a return address. */
#ifndef ARCH_X86_64_CALL_H
#define ARCH_X86_64_CALL_H

#include <stdint.h>
#include <string.h>

enum {
    DIRECT_CALL_OPCODE = 0xe8,
    DIRECT_CALL_LENGTH = 5,
};

/* `call` holds the bytes just before `return_address`, or a copy. 0 when they are no such call. */
static inline uint64_t direct_call_target(const uint8_t call[DIRECT_CALL_LENGTH],
                                          uint64_t return_address)
{
    int32_t distance;
    memcpy(&distance, call + 1, sizeof distance);
    return call[0] == DIRECT_CALL_OPCODE ? return_address + (uint64_t)distance : 0;
}

#endif
