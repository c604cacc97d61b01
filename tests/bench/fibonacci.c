/* fibonacci N: does nothing but call. */
#include "host.h"

static long calls;

SITE long fibonacci(long n)
{
    calls++;
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    KEEP(fibonacci(strtol(argv[1], NULL, 10)));
    printf("calls %ld\n", calls);
}
