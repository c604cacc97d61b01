/* deep DEPTH STEPS: fixed work under a stack of that depth. */
#include "host.h"
#include "step.h"

SITE void descend(long depth)
{
    if (depth > 0)
        descend(depth - 1);
    for (uint64_t i = 0, value = 1; depth == 0 && i < 20000000; i++)
        KEEP(value = value * 6364136223846793005U + 1);
    KEEP(depth);
}

int main(int argc, char **argv)
{
    enum {
        STARTUP_FRAMES = 5
    };
    CHECK(argc == 3);
    GC_INIT();
    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        descend(strtol(argv[1], NULL, 10) - STARTUP_FRAMES);
        step_done();
    }
}
