/* Has an allocator of leaf functions beside their caller, which gcc lets keep its values in the
 * registers that they leave alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OUT_OF_LINE __attribute__((noinline))

enum {
    ROUNDS = 2000,
    SMALL_BYTES = 64
};

static _Alignas(SMALL_BYTES) char pool[16 << 20];
static size_t used;
static void **spare;

static inline __attribute__((always_inline)) void *take_fresh(size_t size)
{
    void *block = pool + used;
    used += (size / SMALL_BYTES + 1) * SMALL_BYTES;
    return block;
}

OUT_OF_LINE void *malloc(size_t size)
{
    void **block = spare;
    if (!block || size > SMALL_BYTES)
        return take_fresh(size);
    spare = *block;
    return block;
}

OUT_OF_LINE void free(void *block)
{
    if (!block)
        return;
    *(void **)block = spare;
    spare = block;
}

void *calloc(size_t count, size_t size)
{
    return take_fresh(count * size);
}

void *realloc(void *block, size_t size)
{
    return memmove(take_fresh(size), block ? block : pool, size);
}

OUT_OF_LINE void churn(long first)
{
    double mean = (double)first;
    long sum = first, mixed = 2;
    for (long i = 0; i < ROUNDS; i++) {
        void *block = malloc(40);
        __asm__ volatile("" : "+r"(block) : : "memory");
        mean = (mean + (double)i) / 2;
        sum = (sum + i * mixed) % 1000003;
        mixed ^= sum;
        free(block);
    }
    printf("%g %ld %ld\n", mean, sum, mixed);
}

int main(int count, char **arguments)
{
    (void)arguments;
    churn(count);
    return 0;
}
