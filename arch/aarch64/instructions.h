/* The fields of A64 instructions, which are all one 32-bit word. */
#ifndef ARCH_AARCH64_INSTRUCTIONS_H
#define ARCH_AARCH64_INSTRUCTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    INSTRUCTION_BYTES = 4
};

#define SYSTEM_CALL_WORD UINT32_C(0xd4000001)

static inline uint32_t instruction_at(const void *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof word);
    return word;
}

static inline uint32_t bits_at(uint32_t word, unsigned first, unsigned count)
{
    return word >> first & ((1U << count) - 1);
}

static inline int64_t signed_bits_at(uint32_t word, unsigned first, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (bits_at(word, first, count) ^ sign) - sign;
}

/* Where `b` or `bl` at `address` leads. */
static inline uint64_t far_target(uint32_t word, uint64_t address)
{
    return address + (uint64_t)(signed_bits_at(word, 0, 26) * INSTRUCTION_BYTES);
}

/* Where `b.cond`, `cbz`, `tbz` or their opposites lead; 0 for any other instruction. */
static inline uint64_t branch_target(uint32_t word, uint64_t address)
{
    unsigned bits = (word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000 ? 19
                    : (word & 0x7e000000) == 0x36000000                                    ? 14
                                                                                           : 0;
    return bits ? address + (uint64_t)(signed_bits_at(word, 5, bits) * INSTRUCTION_BYTES) : 0;
}

static inline bool is_jump(uint32_t word)
{
    return (word & 0xfc000000) == 0x14000000;
}

static inline bool is_direct_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000;
}

/* These three include the forms that authenticate. */
static inline bool is_indirect_jump(uint32_t word)
{
    return (word & 0xfefff000) == 0xd61f0000;
}

static inline bool is_indirect_call(uint32_t word)
{
    return (word & 0xfefff000) == 0xd63f0000;
}

static inline bool is_return(uint32_t word)
{
    return (word & 0xfffff000) == 0xd65f0000;
}

/* udf or brk. */
static inline bool is_trap(uint32_t word)
{
    return word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000;
}

/* nop, a landing pad, or the signing of a return address. */
static inline bool is_hint(uint32_t word)
{
    return (word & 0xfffff01f) == 0xd503201f;
}

/* `movz`, `movn` or `movk`, which set 16 bits of a register. */
static inline bool is_wide_move(uint32_t word)
{
    return (word & 0x1f800000) == 0x12800000;
}

static inline bool keeps_other_parts(uint32_t wide_move)
{
    return bits_at(wide_move, 29, 2) == 3;
}

static inline uint64_t wide_move_result(uint32_t word, uint64_t old)
{
    unsigned shift = 16 * bits_at(word, 21, 2);
    uint64_t part = (uint64_t)bits_at(word, 5, 16) << shift;
    uint64_t result = keeps_other_parts(word) ? (old & ~(UINT64_C(0xffff) << shift)) | part
                      : bits_at(word, 30, 1)  ? part
                                              : ~part;
    return bits_at(word, 31, 1) ? result : (uint32_t)result;
}

/* The page that `adrp` at `address` yields; 0 for any other instruction. */
static inline uint64_t page_loaded(uint32_t word, uint64_t address)
{
    int64_t pages = signed_bits_at(word, 5, 19) * 4 + bits_at(word, 29, 2);
    return (word & 0x9f000000) == 0x90000000
               ? (address & ~UINT64_C(0xfff)) + (uint64_t)(pages * 4096)
               : 0;
}

/* The slot that `adrp` and the `ldr` after it read; 0 for other code. */
static inline uint64_t slot_loaded(uint32_t adrp, uint32_t load, uint64_t address)
{
    uint64_t page = page_loaded(adrp, address);
    bool is_its_load =
        (load & 0xffc00000) == 0xf9400000 && bits_at(load, 5, 5) == bits_at(adrp, 0, 5);
    return page && is_its_load ? page + bits_at(load, 10, 12) * sizeof page : 0;
}

#endif
