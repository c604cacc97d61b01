/* Recognises calls, as they are found before a return address, and the jumps of stubs. */
#ifndef ARCH_AARCH64_CALL_H
#define ARCH_AARCH64_CALL_H

#include "arch/aarch64/instructions.h"

enum {
    DIRECT_CALL_LENGTH = INSTRUCTION_BYTES,
    LONGEST_CALL_LENGTH = INSTRUCTION_BYTES,
    STUB_REACH_BYTES = 4 * INSTRUCTION_BYTES,
};

/* `call` holds the bytes just before `return_address`, or a copy. 0 when they are no such call. */
static inline uint64_t direct_call_target(const uint8_t call[DIRECT_CALL_LENGTH],
                                          uint64_t return_address)
{
    uint32_t word = instruction_at(call);
    return is_direct_call(word) ? far_target(word, return_address - INSTRUCTION_BYTES) : 0;
}

/* Whether a call of any kind ends at `code`. */
static inline bool follows_call(const uint8_t *code)
{
    uint32_t word = instruction_at(code - INSTRUCTION_BYTES);
    return (uintptr_t)code % INSTRUCTION_BYTES == 0 &&
           (is_direct_call(word) || is_indirect_call(word));
}

/* Of the linker's stub that is running at `code`, or NULL. A stub is `adrp x16; ldr x17; add x16;
 * br x17`, so its instructions tell how far back it begins. */
static inline const uint8_t *stub_start(const uint8_t *code)
{
    static const uint32_t shapes[][2] = {{0x9f00001f, 0x90000010},
                                         {0xffc003ff, 0xf9400211},
                                         {0xffc003ff, 0x91000210},
                                         {0xffffffff, 0xd61f0220}};
    for (size_t done = 0; done < sizeof shapes / sizeof *shapes; done++)
        if ((instruction_at(code) & shapes[done][0]) == shapes[done][1])
            return code - done * INSTRUCTION_BYTES;
    return NULL;
}

static inline uint64_t slot_of_stub(const uint8_t *start)
{
    return slot_loaded(instruction_at(start), instruction_at(start + INSTRUCTION_BYTES),
                       (uintptr_t)start);
}

/* Where the linker's stub that is running at `code` leads, or 0. */
static inline uintptr_t stub_target(const uint8_t *code)
{
    uint64_t slot = stub_start(code) ? slot_of_stub(stub_start(code)) : 0;
    return slot ? *(const uintptr_t *)slot : 0;
}

/* Whether a linker's stub is running at `code`; it has no unwind table, and no frame. The first one
 * of a module, for lazy binding, has pushed two words. Reads STUB_REACH_BYTES on either side. */
static inline bool is_bare_stub(const uint8_t *code)
{
    const uint32_t push_for_binding = 0xa9bf7bf0;
    const uint8_t *start = (uintptr_t)code % INSTRUCTION_BYTES ? NULL : stub_start(code);
    return start && slot_of_stub(start) &&
           instruction_at(start - INSTRUCTION_BYTES) != push_for_binding;
}

#endif
