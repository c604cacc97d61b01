/* The host may replace libc's functions with its own, as a sanitizer does. Those must not see the
 * agent's work: ThreadSanitizer would report races in our lock-free memory and in descriptors of
 * another table, and would take our lock for an order among the host's threads. */
#ifndef RUNTIME_HOOKS_OWN_CALLS_H
#define RUNTIME_HOOKS_OWN_CALLS_H

#include <stdbool.h>

#define OLDEST_LIBC "2.35"

/* NULL under another C library. */
const char *glibc_version(void);

/* The agent loads on musl and on an older glibc too, so that the program starts, but must stay idle
 * there. */
bool libc_is_unfit(void);

/* Binds the agent's calls on memory, locks, files and clocks to libc itself, and mends those that
 * the loader bound wrongly or not at all. Call it first. */
void own_calls_bind_to_libc(void);

/* Whether a function, as the agent sees it, is libc's. */
bool function_is_libcs(void *function);

#endif
