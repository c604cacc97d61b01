/* How a program tells the benchmark that it has done one more step of its work. */
#ifndef TESTS_BENCH_STEP_H
#define TESTS_BENCH_STEP_H

#include <stdio.h>

static inline __attribute__((no_instrument_function)) void step_done(void)
{
    puts("step done");
    fflush(stdout);
}

#endif
