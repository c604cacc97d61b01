/* Pages, relocations, the cycle counter and wide atomic operations. */
#ifndef ARCH_X86_64_MACHINE_H
#define ARCH_X86_64_MACHINE_H

#include <cpuid.h>
#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096, /* the smallest; mprotect and its like need getpagesize() */
    LARGEST_PAGE_BYTES = PAGE_BYTES,
    FIXED_PROGRAM_ADDRESS = 0x400000, /* of a program that is not position-independent */
};

/* As seccomp filters see it. */
#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_X86_64

/* Whether a relocation fills a slot with a function's address. */
static inline bool relocation_is_slot(unsigned type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

static inline uint64_t cycle_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* The name of the kernel's clock source when it trusts that counter. */
#define CYCLE_COUNTER_CLOCK_SOURCE "tsc"

/* Whether the processor says that the counter keeps one rate in every state. */
static inline bool cycle_counter_is_invariant(void)
{
    const unsigned power_leaf = 0x80000007, invariant = 1 << 8;
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(power_leaf, &eax, &ebx, &ecx, &edx) && (edx & invariant);
}

/* Sets two aligned words to `desired` in one step, if both hold `expected`. In assembly, because
 * some builds emulate so wide a swap with a lock that other processes lack. */
static inline bool swap_both_words(void *words, uint64_t expected, uint64_t desired)
{
    uint64_t low = expected, high = expected;
    bool has_swapped;
    __asm__ volatile("lock cmpxchg16b (%[both])"
                     : "=@ccz"(has_swapped), "+a"(low), "+d"(high)
                     : [both] "r"(words), "b"(desired), "c"(desired)
                     : "memory");
    return has_swapped;
}

#endif
