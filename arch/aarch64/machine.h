/* Pages, relocations, system calls, the cycle counter and wide atomic operations. */
#ifndef ARCH_AARCH64_MACHINE_H
#define ARCH_AARCH64_MACHINE_H

#include <elf.h>
#include <linux/audit.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096, /* the smallest; mprotect and its like need getpagesize() */
    LARGEST_PAGE_BYTES = 64 << 10,
    FIXED_PROGRAM_ADDRESS = 0x400000, /* of a program that is not position-independent */
};

/* As seccomp filters see it. */
#define SYSTEM_CALL_ARCHITECTURE AUDIT_ARCH_AARCH64

/* The system calls that libc makes here for functions that have their own elsewhere. */
#define SYS_access SYS_faccessat
#define SYS_alarm SYS_setitimer
#define SYS_dup2 SYS_dup3
#define SYS_link SYS_linkat
#define SYS_mkdir SYS_mkdirat
#define SYS_poll SYS_ppoll
#define SYS_readlink SYS_readlinkat
#define SYS_rename SYS_renameat
#define SYS_symlink SYS_symlinkat
#define SYS_unlink SYS_unlinkat

/* Whether a relocation fills a slot with a function's address. */
static inline bool relocation_is_slot(unsigned type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
}

static inline uint64_t cycle_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

/* The name of the kernel's clock source when it trusts that counter. */
#define CYCLE_COUNTER_CLOCK_SOURCE "arch_sys_counter"

static inline bool cycle_counter_is_invariant(void)
{
    return true;
}

/* Sets two aligned words to `desired` in one step, if both hold `expected`. In assembly, because
 * some builds emulate so wide a swap with a lock that other processes lack. */
static inline bool swap_both_words(void *words, uint64_t expected, uint64_t desired)
{
    uint64_t low, high;
    uint32_t has_failed;
    __asm__ volatile("1: ldaxp %0, %1, [%3]\n"
                     "cmp %0, %4; ccmp %1, %4, 0, eq; b.ne 2f\n"
                     "stlxp %w2, %5, %5, [%3]; cbnz %w2, 1b\n"
                     "2:"
                     : "=&r"(low), "=&r"(high), "=&r"(has_failed)
                     : "r"(words), "r"(expected), "r"(desired)
                     : "cc", "memory");
    return low == expected && high == expected;
}

#endif
