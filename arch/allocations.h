/* Finds code that allocates an object of a fixed size, and then stores a constant at its start. */
#ifndef ARCH_ALLOCATIONS_H
#define ARCH_ALLOCATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All of these ranges can be read. */
struct program_text {
    uintptr_t code_start, code_end;
    uintptr_t constants_start, constants_end;
    uintptr_t slots_start, slots_end; /* which the loader has filled with addresses */
};

struct tagged_allocation {
    uintptr_t store;     /* the instruction that writes the tag */
    uint32_t tag;        /* the first four bytes, which are not all 0 */
    uint32_t size_bytes; /* 0 when it is not a constant */
    bool is_returned;    /* by the function that allocates it */
};

/* Searches from `*at` for the next direct call to one of the targets, and leaves `*at` just past
 * it. Returns the target's index, or -1 at the end. A match may lie inside another instruction. */
int allocations_next_call(const struct program_text *text, uintptr_t *at, const uintptr_t *targets,
                          int count);
/* For the call that ends at `return_address`, whose first argument is a size. */
bool allocations_follow(const struct program_text *text, uintptr_t return_address,
                        struct tagged_allocation *found);
/* The linker's stub that jumps through `slot`, or 0. */
uintptr_t allocations_find_stub(const struct program_text *text, uintptr_t slot);

#endif
