/* Chooses the objects to sample, for any allocator. A thread lays its allocations end to end, and
 * samples those that hold points of a Poisson process. docs/how-it-works.md has the maths. */
#ifndef RUNTIME_ALLOCATION_GAPS_H
#define RUNTIME_ALLOCATION_GAPS_H

#include <stdbool.h>
#include <stdint.h>

struct gaps {
    uint64_t bytes_left;     /* to the next point */
    uint64_t interval_bytes; /* the mean gap; 1 samples everything */
    uint64_t random_state;
};

void gaps_start(struct gaps *gaps, uint64_t interval_bytes, uint64_t seed);
void gaps_draw(struct gaps *gaps);
/* A gap of another, independent process. The next point stays where it is. */
uint64_t gaps_draw_other(struct gaps *gaps, uint64_t mean_bytes);

/* Moves past an object. True when it holds a point. */
static inline bool gaps_pass(struct gaps *gaps, uint64_t size_bytes)
{
    if (gaps->bytes_left >= size_bytes) {
        gaps->bytes_left -= size_bytes;
        return false;
    }
    gaps_draw(gaps);
    return true;
}

#endif
