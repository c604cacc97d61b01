/* Exact calls through the API, by scenario. Build with -finstrument-functions. */
#include <pthread.h>
#include <rtprof.h>
#include <setjmp.h>
#include <string.h>

#include "host.h"

#define QUIET static __attribute__((no_instrument_function))

static volatile int twenty_five = 25;

SITE int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

SITE void *work(void *argument)
{
    fib(twenty_five);
    return argument;
}

QUIET struct rtprof_options counting(int calls)
{
    struct rtprof_options options = RTPROF_OPTIONS_INIT;
    options.count_calls = calls;
    return options;
}

QUIET void thunk(void)
{
    struct rtprof_options options = counting(RTPROF_CALLS_COUNT);
    for (int i = 0; i < 2; i++)
        CHECK(rtprof_run(work, NULL, &options, NULL) == RTPROF_OK);
    CHECK(rtprof_calls_wanted() == (getenv("RTPROF_RECORDER") ? RTPROF_CALLS_COUNT : 0));
}

QUIET void stretches(void)
{
    struct rtprof_options options = counting(RTPROF_CALLS_TRACE);
    struct rtprof_profile *profile;
    const struct rtprof_function *function;
    for (int i = 0; i < 50; i++) {
        CHECK(rtprof_start(&options) == RTPROF_OK);
        fib(twenty_five - 15);
        CHECK(rtprof_stop() == RTPROF_OK);
        fib(twenty_five - 15);
    }
    CHECK(rtprof_profile_open(NULL, RTPROF_CPU, &profile) == RTPROF_OK);
    CHECK(rtprof_find_function(profile, "fib", &function) == RTPROF_OK);
    printf("fib %llu\n", (unsigned long long)function->calls);
    rtprof_profile_close(profile);
}

QUIET const struct rtprof_callee *named(const char *name)
{
    return rtprof_define_callee(name, "app.toy", 7, strcmp(name, "builtin") == 0);
}

/* A runtime's calls: a tail loop, a builtin and a helper that call back, and an escape. */
QUIET void runtime(void)
{
    struct rtprof_options options = counting(RTPROF_CALLS_COUNT | RTPROF_CALLS_NO_BUILTINS);
    CHECK(named("top") == named("top") && named("top") != named("loop"));
    CHECK(rtprof_skip_calls("absent,helper") == RTPROF_OK);
    CHECK(rtprof_start(&options) == RTPROF_OK);
    rtprof_leave(1);
    rtprof_enter(named("top"), 10);
    for (int i = 0; i < 1000; i++)
        rtprof_enter(named("loop"), 20);
    rtprof_leave(20);
    rtprof_enter(named("builtin"), 0);
    rtprof_enter(named("helper"), 0);
    rtprof_enter(named("a==>\"b"), 0);
    fib(1);
    for (int i = 0; i < 3; i++)
        rtprof_leave(0);
    for (size_t position = 20; position <= 60; position += 10)
        rtprof_enter(named("escape"), position);
    rtprof_unwind(10);
    rtprof_enter(named("handler"), 30);
    rtprof_leave(30);
    rtprof_leave(10);
    CHECK(rtprof_stop() == RTPROF_OK);
}

#define WATCH_ARGUMENT(value) rtprof_memo_arguments(rtprof_hash(0, &(value), sizeof(value)))

SITE char *fresh_label(int number)
{
    WATCH_ARGUMENT(number);
    char *text = GC_MALLOC_ATOMIC(100);
    snprintf(text, 100, "label %d", number);
    rtprof_memo_result(rtprof_hash(0, text, strlen(text)));
    return text;
}

SITE int next_ticket(int queue)
{
    static int tickets;
    WATCH_ARGUMENT(queue);
    rtprof_memo_result((uint64_t)++tickets);
    return tickets;
}

SITE int never_twice(int number)
{
    WATCH_ARGUMENT(number);
    rtprof_memo_result(0);
    return 0;
}

SITE int watched_fib(int n)
{
    WATCH_ARGUMENT(n);
    int result = n < 2 ? n : watched_fib(n - 1) + watched_fib(n - 2);
    rtprof_memo_result((uint64_t)result);
    return result;
}

SITE void memo(void)
{
    size_t repeated_bytes = 0;
    for (int i = 0; i < 1000; i++) {
        char *label = fresh_label(i % 10);
        repeated_bytes += i < 10 ? 0 : GC_size(label);
        KEEP(next_ticket(i % 10));
        KEEP(never_twice(i));
        rtprof_enter(named("ends-in-tail-call"), 1);
        rtprof_memo_arguments(1);
        rtprof_enter(named("tail-callee"), 1);
        rtprof_memo_result(2);
        rtprof_leave(1);
    }
    KEEP(watched_fib(twenty_five - 10));
    printf("repeated_bytes %zu\n", repeated_bytes);
}

struct tally {
    _Atomic long entries, exits, skipped, fibs, named;
};

/* Instrumented on purpose: its own calls must not come back to it. */
SITE void on_enter(const struct rtprof_callee *callee, void *state)
{
    struct tally *tally = state;
    tally->entries++;
    tally->fibs += callee->address == (void *)fib;
    tally->named += callee->name && strcmp(callee->name, "top") == 0 && callee->line == 7;
}

SITE void on_leave(const struct rtprof_callee *callee, int was_skipped, void *state)
{
    struct tally *tally = state;
    CHECK(callee->file);
    tally->exits++;
    tally->skipped += was_skipped;
}

SITE void descend(int frames, jmp_buf landing)
{
    if (frames > 1)
        descend(frames - 1, landing);
    else if (frames == 1)
        longjmp(landing, 1);
}

SITE void jump(void)
{
    jmp_buf landing;
    if (!setjmp(landing))
        descend(5, landing);
}

QUIET void own_profiler(void)
{
    static struct tally tally;
    struct rtprof_call_profiler profiler = {sizeof profiler, on_enter, on_leave, &tally};
    pthread_t handle;
    CHECK(rtprof_call_profiler_stop() == RTPROF_ERROR_STATE);
    CHECK(rtprof_call_profiler_start(NULL) == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_call_profiler_start(&profiler) == RTPROF_OK);
    CHECK(rtprof_call_profiler_start(&profiler) == RTPROF_ERROR_STATE);
    puts(rtprof_error_message());
    CHECK(rtprof_calls_wanted() & RTPROF_CALLS_COUNT);
    CHECK(pthread_create(&handle, NULL, work, NULL) == 0);
    work(NULL);
    pthread_join(handle, NULL);
    rtprof_enter(named("top"), 1);
    rtprof_leave(1);
    jump();
    CHECK(rtprof_call_profiler_stop() == RTPROF_OK);
    work(NULL);
    printf("entries %ld\nexits %ld\nskipped %ld\nfibs %ld\nnamed %ld\n", tally.entries, tally.exits,
           tally.skipped, tally.fibs, tally.named);
}

#define SCENARIO(name)                                                                             \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    GC_INIT();
    SCENARIO(thunk);
    SCENARIO(stretches);
    SCENARIO(runtime);
    SCENARIO(memo);
    SCENARIO(own_profiler);
    return 0;
}
