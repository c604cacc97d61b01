/* Machine code in a file, which may be for either processor. Outside the program only, since
 * Capstone allocates; for one thread. */
#ifndef ARCH_DISASSEMBLY_H
#define ARCH_DISASSEMBLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes of a file, and the address of the first. */
struct machine_code {
    unsigned machine; /* EM_X86_64 or EM_AARCH64 */
    const uint8_t *bytes;
    uint64_t start, end;
};

struct decoded {
    size_t length;   /* 0 when it is unknown or cut off */
    bool ends_block; /* a jump, a return or a trap; not a call */
    /* For a call whose instruction tells: its target, or the slot that holds that. Otherwise 0. */
    uint64_t callee;
};

struct decoded disassemble(const struct machine_code *code, uint64_t address);
/* The call with a known callee that returns to `address`, or one of length 0. */
struct decoded disassemble_call_before(const struct machine_code *code, uint64_t address);
/* The slot that the linker's stub jumps through, or 0. `code` is just the stub. */
uint64_t disassemble_stub(const struct machine_code *code);

#endif
