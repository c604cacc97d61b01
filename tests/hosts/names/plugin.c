/* Built once for each NAME, all alike but for that name, BLOCKS and PADDING_BYTES. */
#include "names/grab.h"

#ifndef NAME
#define NAME work
#define BLOCKS 1
#define PADDING_BYTES 1
#endif

const char padding[PADDING_BYTES] = {1};

SITE void NAME(void)
{
    GRAB(BLOCKS);
}

void run(void)
{
    NAME();
    KEEP(0);
}

void run_again(void)
{
    GRAB(BLOCKS + 10);
}
