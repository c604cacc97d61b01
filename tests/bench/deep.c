/* deep DEPTH: fixed work under a stack of that depth. */
#include "host.h"

SITE void descend(long depth)
{
    if (depth > 0)
        descend(depth - 1);
    for (uint64_t i = 0, value = 1; depth == 0 && i < 400000000; i++)
        KEEP(value = value * 6364136223846793005U + 1);
    KEEP(depth);
}

int main(int argc, char **argv)
{
    enum {
        STARTUP_FRAMES = 5
    };
    CHECK(argc > 1);
    GC_INIT();
    descend(strtol(argv[1], NULL, 10) - STARTUP_FRAMES);
}
