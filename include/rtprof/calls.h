/* Part of rtprof.h: exact calls. docs/calls.md is the manual.
 *
 * C built with -finstrument-functions reports its calls by itself. A language runtime reports its
 * own with the functions here, on the thread that makes them. They cost a few nanoseconds while
 * nothing listens, and leave errno alone. */
#ifndef RTPROF_CALLS_H
#define RTPROF_CALLS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- Reporting calls ---- */

/* The library allocates these, so later releases can add fields at the end. */
struct rtprof_callee {
    const char *name; /* NULL for instrumented code, which has only an address */
    const char *file; /* "" when unknown */
    int line;
    int is_builtin;
    const void *address; /* NULL for a runtime's function */
};

/* A function's identity, valid for the life of the process and in every profile. The text is
 * copied, and equal arguments give the same result. `file` may be NULL. NULL when `name` is NULL or
 * memory ran out. This takes a lock, so keep the result. */
const struct rtprof_callee *rtprof_define_callee(const char *name, const char *file, int line,
                                                 int is_builtin);

/* What the running profiles ask for, as a set of enum rtprof_calls; 0 when calls go unheard. */
int rtprof_calls_wanted(void);

/* `position` says where the frame is on the runtime's stack: any number above 0 that is greater for
 * a callee than for its caller, such as the depth. Entering where a frame already is replaces it,
 * as a tail call does. Frames beyond `position` were left without notice; they are closed, and
 * counted as repaired. A runtime that reports every exit and has no tail calls may pass 0.
 *
 * A NULL callee holds its position and is not counted. Leaving a frame that was entered before the
 * profile began does no harm. */
void rtprof_enter(const struct rtprof_callee *callee, size_t position);
void rtprof_leave(size_t position);
/* After a non-local exit: the frame at `position` runs again, and those beyond it are gone. */
void rtprof_unwind(size_t position);

/* Leaves the functions with these names, separated by commas, out of profiles that start later.
 * Their cost and their callees go to their callers. NULL goes back to RTPROF_CALLS_SKIP. Returns an
 * enum rtprof_status. */
int rtprof_skip_calls(const char *names);

/* ---- Finding calls worth memoizing (RTPROF_CALLS_MEMO) ---- */

/* Both describe the innermost call: the first just after its entry, the second just before its
 * exit. Hash contents, not addresses, so that fresh but equal values are equal. A result also
 * serves the calls that this one replaced by tail calls. */
void rtprof_memo_arguments(uint64_t hash);
void rtprof_memo_result(uint64_t hash);

/* Adds bytes to a hash. Start from 0. */
uint64_t rtprof_hash(uint64_t hash, const void *bytes, size_t size);

/* ---- A profiler of the program's own ---- */

/* Its functions run on the thread that makes the call, and calls made inside them are not
 * reported. An instrumented function's `callee` is valid only until they return. Entries and exits
 * nest: `was_skipped` marks an exit that was repaired. */
struct rtprof_call_profiler {
    size_t size; /* sizeof(struct rtprof_call_profiler) */
    void (*enter)(const struct rtprof_callee *callee, void *state);
    void (*leave)(const struct rtprof_callee *callee, int was_skipped, void *state);
    void *state;
};

/* These return an enum rtprof_status. There is one such profiler at a time, and starting a second
 * is RTPROF_ERROR_STATE. It needs no running profile, and disturbs none. The struct is copied.
 * Stopping sends no exits for the calls still open, and waits for other threads to leave the
 * profiler's functions. */
int rtprof_call_profiler_start(const struct rtprof_call_profiler *profiler);
int rtprof_call_profiler_stop(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
