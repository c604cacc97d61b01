#include "runtime/allocation/gaps.h"

#include "base/common.h"

/* -ln(x / 2^64), to nine digits. The agent links only libc, so it has no log(). */
static double negative_log(uint64_t x)
{
    const double ln2 = 0.6931471805599453;
    int shift = __builtin_clzll(x);
    double mantissa = (double)(x << shift) * 0x1p-64;
    double z = (1 - mantissa) / (1 + mantissa);
    double sum = 0;
    for (int n = 17; n > 0; n -= 2)
        sum = sum * z * z + 1.0 / n;
    return shift * ln2 + 2 * z * sum;
}

static uint64_t draw_bits(struct gaps *gaps)
{
    gaps->random_state += UINT64_C(0x9e3779b97f4a7c15);
    return mix_bits(gaps->random_state);
}

uint64_t gaps_draw_other(struct gaps *gaps, uint64_t mean_bytes)
{
    double gap = negative_log(draw_bits(gaps) | 1) * (double)mean_bytes;
    return gap < 0x1p62 ? (uint64_t)gap : UINT64_C(1) << 62;
}

void gaps_draw(struct gaps *gaps)
{
    gaps->bytes_left = gaps->interval_bytes == 1 ? 0 : gaps_draw_other(gaps, gaps->interval_bytes);
}

void gaps_start(struct gaps *gaps, uint64_t interval_bytes, uint64_t seed)
{
    gaps->interval_bytes = interval_bytes;
    gaps->random_state = mix_bits(seed);
    gaps_draw(gaps);
}
