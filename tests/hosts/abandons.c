/* Abandons a collection at its stop function's Nth call, works, and collects. Prints the longest
 * that any of its calls to the collector took. */
#include "host.h"

void *kept[4000];
static long calls_left;
static double longest;

static int stop(void)
{
    return --calls_left < 0;
}

static int never_stop(void)
{
    return 0;
}

static int collect(GC_stop_func function)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    int has_finished = GC_try_to_collect(function);
    double seconds = seconds_on(CLOCK_MONOTONIC) - start;
    longest = seconds > longest ? seconds : longest;
    return has_finished;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    GC_INIT();
    GC_disable();
    for (int i = 0; i < 100000; i++)
        kept[i / 25] = GC_MALLOC(32);
    GC_enable();
    collect(never_stop);
    calls_left = strtol(argv[1], NULL, 10);
    CHECK(!collect(stop));
    burn(0.3);
    collect(never_stop);
    calls_left = strtol(argv[1], NULL, 10);
    collect(stop);
    printf("longest %f\n", longest);
    return 0;
}
