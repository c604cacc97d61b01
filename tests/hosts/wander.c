/* Allocates at the end of many random chains of calls, and prints each chain. Frames of equal and
 * of varying sizes make one chain look like the one before, wherever that can be. */
#include "host.h"

#include <alloca.h>

enum {
    CHAINS = 5000,
    DEEPEST = 700,
    STEP_KINDS = 3
};

static unsigned short seed[3] = {4, 5, 6};
static int chain[DEEPEST], length;

typedef void step(int depth);
SITE step left, right, stretch;
static step *const steps[STEP_KINDS] = {left, right, stretch};

static inline __attribute__((always_inline)) void go_on(int depth)
{
    if (depth < length)
        steps[chain[depth]](depth + 1);
    else
        KEEP(GC_MALLOC(8));
    KEEP(depth);
}

SITE void left(int depth)
{
    go_on(depth);
}

SITE void right(int depth)
{
    go_on(depth);
}

SITE void stretch(int depth)
{
    KEEP(alloca((size_t)nrand48(seed) % 3 * 16 + 1));
    go_on(depth);
}

int main(void)
{
    static const char *const names[STEP_KINDS] = {"left", "right", "stretch"};
    GC_INIT();
    for (int round = 0; round < CHAINS; round++) {
        /* Now and then deeper than a thread's first buffers. */
        length = round % 500 < 5 ? DEEPEST : 9 + (int)(nrand48(seed) % 4);
        chain[nrand48(seed) % length] = (int)(nrand48(seed) % STEP_KINDS);
        for (int depth = 0; depth < length; depth++)
            printf("%s%c", names[chain[depth]], depth + 1 < length ? ' ' : '\n');
        steps[chain[0]](1);
    }
}
