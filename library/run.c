/* Built with -fexceptions, so that a C++ exception runs the cleanup here. */
#include "library/run.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "agent/control.h"
#include "library/session.h"

/* glibc runs the handlers on this list when longjmp or pthread_exit passes their frame. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
// NOLINTEND(bugprone-reserved-identifier)

/* A copy, because at exit the thunk's thread and its stack may be gone. */
static struct run current;
static _Atomic uint64_t current_number;                         /* 0 when no thunk runs */
static _Thread_local struct _pthread_cleanup_buffer *own_guard; /* of this thread's run */

static int print_tables(const struct run *run)
{
    FILE *stream = options_stream(&run->options);
    int status = RTPROF_OK;
    for (size_t i = 0; stream && i < run->table_count && status == RTPROF_OK; i++) {
        struct rtprof_profile *profile;
        status = rtprof_profile_open(NULL, run->tables[i], &profile);
        if (status != RTPROF_OK)
            break;
        if (i > 0)
            fputc('\n', stream);
        status = rtprof_display(profile, RTPROF_FLAT, stream);
        if (i == 0 && rtprof_profile_totals(profile)->lost_records)
            fputs("rtprof: some records were lost; rt-report says how many\n", stderr);
        rtprof_profile_close(profile);
    }
    return status;
}

/* Several ways out may apply to one run; the first one ends it. */
static int end_run(uint64_t number)
{
    if (!number || !atomic_compare_exchange_strong(&current_number, &number, 0))
        return RTPROF_OK;
    int saved = errno;
    struct run run = current;
    bool is_ours;
    int status = session_end_thunk(&is_ours);
    if (status == RTPROF_OK && is_ours)
        status = print_tables(&run);
    errno = saved;
    return status;
}

static void end_abruptly(void *number)
{
    own_guard = NULL;
    if (end_run((uintptr_t)number) != RTPROF_OK)
        fprintf(stderr, "rtprof: %s\n", rtprof_error_message());
}

static __attribute__((destructor(300))) void end_at_exit(void)
{
    end_abruptly((void *)(uintptr_t)current_number);
}

static void pop_and_end(struct _pthread_cleanup_buffer *buffer)
{
    _pthread_cleanup_pop(buffer, 1);
}

void rtprof_binding_leave_run(void)
{
    if (own_guard)
        pop_and_end(own_guard);
}

static int run_started(const struct run *run, void **result)
{
    static uint64_t runs;
    uint64_t number = ++runs;
    current = *run;
    current_number = number;
    __attribute__((cleanup(pop_and_end))) struct _pthread_cleanup_buffer guard;
    _pthread_cleanup_push(&guard, end_abruptly, (void *)(uintptr_t)number);
    own_guard = &guard;
    for (int i = 0; i < run->options.loop; i++)
        *result = rtprof_agent_control.call(run->function, run->argument, run->root);
    own_guard = NULL;
    return end_run(number);
}

static int begin(const struct run *run)
{
    if (!run->function)
        return API_FAIL(RTPROF_ERROR_ARGUMENT, "the thunk is NULL");
    int saved = errno;
    int status = session_begin_thunk(&run->options, run->default_name);
    errno = saved;
    return status;
}

void *run_and_report(const char *caller, const struct run *run, bool can_start)
{
    void *result = NULL;
    if (!can_start || begin(run) != RTPROF_OK) {
        fprintf(stderr, "%s: not profiling: %s\n", caller, rtprof_error_message());
        return run->function ? run->function(run->argument) : NULL;
    }
    if (run_started(run, &result) != RTPROF_OK)
        fprintf(stderr, "%s: %s\n", caller, rtprof_error_message());
    return result;
}

static enum rtprof_measure main_measure(const struct rtprof_options *options)
{
    if (options->hz == RTPROF_OFF)
        return RTPROF_COLLECTIONS;
    return options->wall ? RTPROF_WALL : RTPROF_CPU;
}

int rtprof_binding_run(void *(*function)(void *), void *argument, uint64_t root,
                       const struct rtprof_options *options, void **result)
{
    void *ignored;
    struct run run = {.function = function,
                      .argument = argument,
                      .root = root,
                      .default_name = "samples.msgpack"};
    result = result ? result : &ignored;
    int status = options_complete(options, &run.options);
    run.tables[run.table_count++] = main_measure(&run.options);
    if (run.options.hz == RTPROF_OFF && run.options.alloc_interval != RTPROF_OFF)
        run.tables[run.table_count++] = RTPROF_ALLOCATED;
    status = status == RTPROF_OK ? begin(&run) : status;
    if (status == RTPROF_OK)
        return run_started(&run, result);
    struct error reason = *api_error();
    *result = function ? function(argument) : NULL;
    *api_error() = reason;
    return status;
}

int rtprof_run(void *(*function)(void *), void *argument, const struct rtprof_options *options,
               void **result)
{
    return rtprof_binding_run(function, argument, 0, options, result);
}
