/* Each function of these hosts allocates its own number of blocks, by which a test knows it. */
#ifndef TESTS_HOSTS_NAMES_GRAB_H
#define TESTS_HOSTS_NAMES_GRAB_H

#include "host.h"

#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline))
#define GRAB(blocks) KEEP(GC_MALLOC_ATOMIC((size_t)(blocks) << 16))

#endif
