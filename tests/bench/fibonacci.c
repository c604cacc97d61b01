/* fibonacci N STEPS: does nothing but call. */
#include "host.h"
#include "step.h"

static long calls;

SITE long fibonacci(long n)
{
    calls++;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    for (long steps = strtol(argv[2], NULL, 10); steps > 0; steps--) {
        KEEP(fibonacci(strtol(argv[1], NULL, 10)));
        step_done();
    }
    printf("calls %ld\n", calls);
}
