/* Just enough x86-64 decoding to find where a basic block ends, and to move an instruction. */
#ifndef ARCH_X86_64_LENGTH_H
#define ARCH_X86_64_LENGTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct instruction {
    size_t length;   /* 0 when it is unknown or cut off */
    bool ends_block; /* a jump, a return or a trap; not a call */
    bool is_call;
    uint8_t relative_operand; /* where its distance from the next instruction is, or 0 */
};

struct instruction instruction_decode(const uint8_t *code, size_t available);

#endif
