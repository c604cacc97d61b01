/* Recognises calls, as they are found before a return address, and the jumps of stubs. */
#ifndef ARCH_X86_64_CALL_H
#define ARCH_X86_64_CALL_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    DIRECT_CALL_OPCODE = 0xe8,
    DIRECT_CALL_LENGTH = 5,
    LONGEST_CALL_LENGTH = 7,
};

/* `call` holds the bytes just before `return_address`, or a copy. 0 when they are no such call. */
static inline uint64_t direct_call_target(const uint8_t call[DIRECT_CALL_LENGTH],
                                          uint64_t return_address)
{
    int32_t distance;
    memcpy(&distance, call + 1, sizeof distance);
    return call[0] == DIRECT_CALL_OPCODE ? return_address + (uint64_t)distance : 0;
}

/* The length of `call *operand`, from the ModRM byte and the one after it. */
static inline int indirect_call_length(const uint8_t *modrm)
{
    int mode = *modrm >> 6;
    int base = *modrm & 7;
    if (mode == 3)
        return 2;
    int has_index = base == 4;
    bool is_absolute = mode == 0 && (has_index ? (modrm[1] & 7) == 5 : base == 5);
    return 2 + has_index + (mode == 2 || is_absolute ? 4 : mode);
}

/* Whether a call of any kind ends at `code`. Reads LONGEST_CALL_LENGTH bytes before it, and one
 * at it. */
static inline bool follows_call(const uint8_t *code)
{
    enum {
        INDIRECT_GROUP = 0xff
    };
    for (int length = 2; length <= LONGEST_CALL_LENGTH; length++)
        if (code[-length] == INDIRECT_GROUP && (code[1 - length] >> 3 & 7) == 2 &&
            indirect_call_length(code + 1 - length) == length)
            return true;
    return direct_call_target(code - DIRECT_CALL_LENGTH, (uintptr_t)code) != 0;
}

/* Where the `jmp *slot(%rip)` at `code` leads, or 0. It is about to run, so it can be read, and
 * each byte is read only when those before it promise a longer instruction. */
static inline uintptr_t stub_target(const uint8_t *code)
{
    enum {
        BOUND_PREFIX = 0xf2,
        JUMP_BYTES = 6
    };
    if (code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e && code[3] == 0xfa) /* endbr64 */
        code += 4;
    code += code[0] == BOUND_PREFIX;
    if (code[0] != 0xff || code[1] != 0x25)
        return 0;
    int32_t displacement;
    uintptr_t target;
    memcpy(&displacement, code + 2, sizeof displacement);
    memcpy(&target, code + JUMP_BYTES + displacement, sizeof target);
    return target;
}

enum {
    STUB_REACH_BYTES = 0
};

/* Whether a stub without an unwind table is running at `code`. Here the linker writes one. */
static inline bool is_bare_stub(const uint8_t *code)
{
    (void)code;
    return false;
}

#endif
