/* rtprof: the profiler for programs that run on the Boehm garbage collector.
 *
 *     cc app.c $(pkg-config --cflags --libs rtprof)
 *
 * A process has one profile of its own at a time, which covers all its threads. Any thread may call
 * these functions, but no signal handler. docs/api.md is the manual. */
#ifndef RTPROF_H
#define RTPROF_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Profiling one call ---- */

typedef void *(*rtprof_thunk)(void);

/* Both run the thunk, return its last value, print the flat table and write a file. If profiling
 * cannot start the thunk still runs, once, and one line on stderr says why. */

/* Samples `hz` times per CPU second; writes samples.msgpack. */
void *statprof(rtprof_thunk thunk, int hz);
/* Runs the thunk `loop` times, with one stack per collection and sampled allocations; writes
 * allocations.msgpack. */
void *gcprof(rtprof_thunk thunk, int loop);

/* What statprof and gcprof call for a `void work(void)`. They return NULL. */
void *rtprof_statprof_void(void (*thunk)(void), int hz);
void *rtprof_gcprof_void(void (*thunk)(void), int loop);

/* ---- Errors ---- */

enum rtprof_status {
    RTPROF_OK,
    RTPROF_ERROR_ARGUMENT,
    RTPROF_ERROR_STATE,  /* not while active, or not while inactive */
    RTPROF_ERROR_SYSTEM, /* a file, memory or the recorder failed */
    RTPROF_ERROR_NOT_FOUND
};

/* The cause of the calling thread's latest error; valid until its next one. */
const char *rtprof_error_message(void);

/* ---- Options ---- */

#define RTPROF_OFF (-1)

enum rtprof_measure {
    RTPROF_CPU,        /* seconds */
    RTPROF_WALL,       /* seconds */
    RTPROF_ALLOCATED,  /* bytes */
    RTPROF_LIVE,       /* bytes */
    RTPROF_COLLECTIONS /* seconds: each collection weighs an equal share of the CPU time */
};

enum rtprof_calls {
    RTPROF_CALLS_COUNT = 1,  /* calls, wall time and allocated bytes for each caller and callee */
    RTPROF_CALLS_TRACE = 2,  /* every entry and exit */
    RTPROF_CALLS_CPU = 4,    /* also CPU time */
    RTPROF_CALLS_MEMORY = 8, /* also bytes freed by hand, and heap use and its peak */
    RTPROF_CALLS_LINES = 16, /* execution counts per line */
    RTPROF_CALLS_MEMO = 32,  /* arguments and results */
    RTPROF_CALLS_NO_BUILTINS = 64
};

/* Start from RTPROF_OPTIONS_INIT. A zero field means its default, and so does a NULL struct. */
struct rtprof_options {
    size_t size;          /* sizeof(struct rtprof_options) */
    int loop;             /* rtprof_run: how often to call; 1 */
    int hz;               /* samples per CPU second, or RTPROF_OFF; 997, later 100 */
    long alloc_interval;  /* mean bytes between allocation samples, or RTPROF_OFF; 512 KiB */
    FILE *stream;         /* rtprof_run: where the table goes; as RTPROF_REPORT says, or stdout */
    const char *output;   /* the file, or "" to keep none; RTPROF_OUTPUT or samples.msgpack */
    int quiet;            /* rtprof_run: print no table */
    int max_depth;        /* frames kept, after folding; 1024 */
    uint64_t max_samples; /* stop recording after this many time samples; no limit */
    uint64_t seed;        /* for repeatable allocation sampling; random */
    int wall;             /* also sample blocked threads */
    int count_calls;      /* a set of enum rtprof_calls */
    /* Whom to sample; every thread when none is set. */
    int only_calling_thread;
    int thread_id_count;        /* at most 64 */
    const int *thread_ids;      /* as from gettid */
    const char *thread_pattern; /* part of the name, or a regular expression after "re:" */
    int keep_arguments;         /* store the whole command line, with any secrets in it */
};

#ifdef __cplusplus
#define RTPROF_OPTIONS_INIT rtprof_default_options()
#else
#define RTPROF_OPTIONS_INIT                                                                        \
    {                                                                                              \
        .size = sizeof(struct rtprof_options)                                                      \
    }
#endif

/* ---- Recording ---- */

/* The closure form of statprof. Stacks start at `function`, whose last value goes to `*result`
 * unless that is NULL. If profiling cannot start, it is still called once. */
int rtprof_run(void *(*function)(void *), void *argument, const struct rtprof_options *options,
               void **result);

/* Start and stop nest, and cut nothing. Samples add up over every stretch until a reset, and a stop
 * keeps the timer's remainder. Only the first start after a reset reads its options. The file is
 * whole after each outermost stop. */
int rtprof_start(const struct rtprof_options *options);
int rtprof_stop(void);
int rtprof_active(void);
/* Forgets the profile, and leaves its file. Refused while active. */
int rtprof_reset(void);

/* ---- Queries ---- */

/* One measure of a finished profile. Text and arrays that queries give live as long as it does. */
struct rtprof_profile;

/* Opens `path`, or with NULL this process's latest profile, which must not be active. */
int rtprof_profile_open(const char *path, enum rtprof_measure measure,
                        struct rtprof_profile **profile);
void rtprof_profile_close(struct rtprof_profile *profile);

/* The library allocates these two, so later releases can add fields at their ends. */
struct rtprof_totals {
    uint64_t samples;
    double total; /* in the measure's unit */
    double gc_seconds;
    uint64_t collections;
    uint64_t lost_records;
    int has_calls;
};

struct rtprof_function {
    const char *name;
    const char *file; /* "" when unknown */
    int line;
    uint64_t self_samples, cumulative_samples;
    double self, cumulative; /* in the measure's unit */
    double percent;          /* self, of the total */
    uint64_t calls;          /* 0 unless they were counted */
};

const struct rtprof_totals *rtprof_profile_totals(const struct rtprof_profile *profile);

/* A callback ends the walk by returning non-zero. */

/* In the flat table's order. */
int rtprof_fold(const struct rtprof_profile *profile,
                int (*visit)(const struct rtprof_function *function, void *state), void *state);

/* By name, or by "file:line:name" as in the table. Namesakes are shown apart, as in
 * "helper@a.c"; the name that they share finds the first in the table. */
int rtprof_find_function(const struct rtprof_profile *profile, const char *name,
                         const struct rtprof_function **function);

/* Each distinct stack, leaf first. The array is valid during the call. */
int rtprof_stacks(const struct rtprof_profile *profile,
                  int (*visit)(const struct rtprof_function *const *frames, size_t depth,
                               uint64_t samples, double value, void *state),
                  void *state);

/* Depth first, heavier callees first. Roots have depth 0, and figures include the callees'. */
int rtprof_call_tree(const struct rtprof_profile *profile,
                     int (*visit)(const struct rtprof_function *function, size_t depth,
                                  uint64_t samples, double value, void *state),
                     void *state);

enum rtprof_style {
    RTPROF_FLAT,
    RTPROF_TREE,
    RTPROF_ANOMALIES /* functions with samples but no counted calls, and the profile's doubts */
};

/* NULL is stdout. */
int rtprof_display(const struct rtprof_profile *profile, enum rtprof_style style, FILE *stream);
int rtprof_display_anomalies(const struct rtprof_profile *profile, FILE *stream);

#pragma GCC visibility pop

#ifdef __cplusplus
}

inline rtprof_options rtprof_default_options()
{
    rtprof_options options = rtprof_options();
    options.size = sizeof options;
    return options;
}

inline void *statprof(void (*thunk)(), int hz)
{
    return rtprof_statprof_void(thunk, hz);
}

inline void *gcprof(void (*thunk)(), int loop)
{
    return rtprof_gcprof_void(thunk, loop);
}
#else
#define statprof(thunk, hz)                                                                        \
    (__extension__ _Generic((thunk), void (*)(void)                                                \
                            : rtprof_statprof_void, default                                        \
                            : statprof))(thunk, hz)
#define gcprof(thunk, loop)                                                                        \
    (__extension__ _Generic((thunk), void (*)(void)                                                \
                            : rtprof_gcprof_void, default                                          \
                            : gcprof))(thunk, loop)
#endif

#include "rtprof/calls.h"
#include "rtprof/context.h"
#include "rtprof/heap.h"
#include "rtprof/lines.h"

#endif
