/* Helpers for the host programs that the end-to-end tests profile. */
#ifndef TESTS_HOSTS_HOST_H
#define TESTS_HOSTS_HOST_H

#define GC_THREADS
#include <gc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its own frame and name. */
#if defined(__clang__)
#define SITE static __attribute__((noinline, unused))
#else
#define SITE static __attribute__((noipa, unused))
#endif

/* After a call, prevents a tail call; on a value, keeps it from being optimised away. */
#define KEEP(value) __asm__ volatile("" : : "g"(value) : "memory")

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double thread_seconds(void)
{
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

/* Computes for this much CPU time, and returns how much it really took. */
static inline __attribute__((always_inline)) double burn(double seconds)
{
    double start = thread_seconds();
    double now;
    do
        for (int i = 0; i < 200000; i++)
            KEEP(i);
    while ((now = thread_seconds()) - start < seconds);
    return now - start;
}

#endif
