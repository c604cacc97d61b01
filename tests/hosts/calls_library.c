/* A library whose inner function is called NAME; with OWN_HOOKS, one that counts calls itself. */
#include <stdio.h>

#ifdef OWN_HOOKS
static long entries;

// NOLINTNEXTLINE(bugprone-reserved-identifier): the compiler chooses this name
void __cyg_profile_func_enter(void *function, void *return_address)
{
    (void)function, (void)return_address;
    entries++;
}

static __attribute__((destructor)) void report(void)
{
    printf("own_entries %ld\n", entries);
}
#else
#ifndef NAME
#define NAME inner
#endif

static __attribute__((noinline)) void NAME(void)
{
    __asm__ volatile("");
}

#ifdef AT_LOAD
__attribute__((constructor))
#endif
void entry(void)
{
    NAME();
}
#endif
