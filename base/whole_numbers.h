/* Rounds a series of estimates so that the rounded values add up to the rounded total. */
#ifndef BASE_WHOLE_NUMBERS_H
#define BASE_WHOLE_NUMBERS_H

#include <math.h>
#include <stdint.h>

/* `remainder` starts at 0. The result is never negative, and stops short of overflow. */
static inline int64_t next_whole_number(double *remainder, double value)
{
    double wanted = fmin(value + *remainder, 0x1p62);
    double whole = fmax(floor(wanted + 0.5), 0);
    *remainder = wanted - whole;
    return (int64_t)whole;
}

#endif
