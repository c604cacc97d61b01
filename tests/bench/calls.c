/* The cost of counting a call. Build with -finstrument-functions, and run with and without
 * rt-record --calls. Prints the best of a few rounds, since noise only ever adds. */
#include <stdio.h>
#include <time.h>

enum {
    ROUNDS = 15,
    ARGUMENT = 27,
    CALLS = 635621
};

static __attribute__((noinline)) int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(void)
{
    volatile int argument = ARGUMENT;
    double best_ns = 0;
    int result = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = cpu_ns();
        result = fib(argument);
        double took_ns = cpu_ns() - start_ns;
        best_ns = round == 0 || took_ns < best_ns ? took_ns : best_ns;
    }
    printf("result %d\nns_per_call %.2f\n", result, best_ns / CALLS);
    return 0;
}
