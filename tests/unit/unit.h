/* cmocka, with the headers that it wants first, and seeded random numbers. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/common.h"

static inline uint64_t random_bits(uint64_t *seed)
{
    return mix_bits(*seed += UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
    return random_bits(seed) % limit;
}

#endif
