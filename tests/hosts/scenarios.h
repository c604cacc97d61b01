/* For a host with several scenarios, of which its argument names one. */
#ifndef TESTS_HOSTS_SCENARIOS_H
#define TESTS_HOSTS_SCENARIOS_H

#include <string.h>

#include "host.h"

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }

/* The list ends with a NULL name. Returns the exit status. */
static inline __attribute__((always_inline)) int run_scenario(const struct scenario *scenarios,
                                                              int argc, char **argv)
{
    for (; argc == 2 && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            scenarios->run();
            return 0;
        }
    }
    fputs("no such scenario\n", stderr);
    return 2;
}

static inline double wall_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

/* Aborts on EINTR. */
static inline __attribute__((always_inline)) void sleep_for(double seconds)
{
    long ns = (long)(seconds * 1e9);
    CHECK(nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL) == 0);
}

#endif
