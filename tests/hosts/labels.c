/* Uses labels and annotations. The argument names the scenario. */
#include <errno.h>
#include <pthread.h>
#include <rtprof.h>
#include <setjmp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

static jmp_buf escape;
static pthread_barrier_t barrier;

SITE double work(double seconds)
{
    return burn(seconds);
}

SITE void *allocate(void *unused)
{
    for (int i = 0; i < 1000; i++)
        KEEP(GC_MALLOC_ATOMIC(4000));
    return unused;
}

SITE void tenants(void)
{
    GC_INIT();
    CHECK(rtprof_label_set("tenant", "ann") == RTPROF_OK);
    printf("ann %f\n", work(0.2));
    CHECK(rtprof_label_set("phase", "load") == RTPROF_OK);
    CHECK(rtprof_label_set("tenant", "b;\"\n") == RTPROF_OK);
    printf("load %f\n", work(0.3));
    allocate(NULL);
    sleep_for(0.2);
    CHECK(rtprof_label_clear(NULL) == RTPROF_OK);
    printf("none %f\n", work(0.2));
}

SITE void *labelled_early(void *unused)
{
    rtprof_label_set("who", "early");
    rtprof_annotation_begin("waiting");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    rtprof_annotation_end();
    return unused;
}

/* The other thread runs no code of ours while the profile is recorded. */
SITE void before_start(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, labelled_early, NULL) == 0);
    pthread_barrier_wait(&barrier);
    rtprof_label_set("who", "main");
    struct rtprof_options options = {
        .size = sizeof options, .wall = 1, .output = "profile.msgpack"};
    CHECK(rtprof_start(&options) == RTPROF_OK);
    sleep_for(0.2);
    CHECK(rtprof_stop() == RTPROF_OK);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

SITE void forks(void)
{
    int status;
    rtprof_label_set("side", "inherited");
    if (fork() == 0) {
        work(0.05);
        rtprof_label_set("side", "child");
        work(0.05);
        exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

SITE void arguments(void)
{
    char text[RTPROF_MAX_LABEL_BYTES + 2] = {0};
    memset(text, 'x', sizeof text - 1);
    errno = EDOM;
    CHECK(rtprof_label_get("a") == NULL && rtprof_label_clear(NULL) == RTPROF_OK);
    CHECK(rtprof_annotation_end() == RTPROF_ERROR_STATE);
    CHECK(rtprof_label_set(NULL, "v") == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_label_set("", "v") == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_label_set("a=b", "v") == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_label_set(text, "v") == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_label_set("a", text) == RTPROF_ERROR_ARGUMENT);
    for (int i = 1; i <= RTPROF_MAX_LABELS; i++)
        CHECK(rtprof_label_set(text + i, text + 1) == RTPROF_OK);
    CHECK(rtprof_label_set("one more", "v") == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_label_set(text + 1, "") == RTPROF_OK && !*rtprof_label_get(text + 1));
    CHECK(rtprof_label_clear(text + 2) == RTPROF_OK && !rtprof_label_get(text + 2));
    CHECK(strcmp(rtprof_label_get(text + 3), text + 1) == 0);
    CHECK(rtprof_annotation_begin("outer") == RTPROF_OK);
    CHECK(rtprof_annotation_begin(NULL) == RTPROF_ERROR_ARGUMENT);
    CHECK(rtprof_annotation_end() == RTPROF_OK && rtprof_annotation_end() == RTPROF_OK);
    CHECK(rtprof_annotation_end() == RTPROF_ERROR_STATE && errno == EDOM);
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void set_and_clear(int times)
{
    static const char *const values[] = {"red", "green", "blue"};
    for (int i = 0; i < times; i++) {
        CHECK(rtprof_label_set("colour", values[i % 3]) == RTPROF_OK);
        CHECK(rtprof_annotation_begin(values[i % 3]) == RTPROF_OK);
        CHECK(rtprof_annotation_end() == RTPROF_OK);
        CHECK(rtprof_label_clear("colour") == RTPROF_OK);
    }
}

SITE void repeats(void)
{
    set_and_clear(1000);
    long before = peak_kilobytes();
    set_and_clear(1000000);
    printf("growth_kilobytes %ld\n", peak_kilobytes() - before);
}

SITE void never_repeats(void)
{
    char value[RTPROF_MAX_LABEL_BYTES];
    int count = 0;
    do
        snprintf(value, sizeof value, "%0250d", count++);
    while (rtprof_label_set("request", value) == RTPROF_OK);
    work(0.1);
}

SITE void *annotated(void *result)
{
    work(0.05);
    return result;
}

SITE void nested(void)
{
    rtprof_annotation_begin("outer");
    rtprof_annotation_begin("inner");
    work(0.05);
    rtprof_annotation_end();
    CHECK(rtprof_annotate("closure", annotated, &escape) == &escape);
    rtprof_annotation_end();
    work(0.05);
    KEEP(0);
}

SITE void *jump(void *unused)
{
    work(0.0005);
    longjmp(escape, 1);
    return unused;
}

SITE void abandon(const char *name)
{
    rtprof_annotation_begin(name);
    rtprof_annotate("abandoned closure", jump, NULL);
    rtprof_annotation_end();
}

SITE void afterwards(int depth)
{
    char untouched[64];
    KEEP(untouched);
    if (depth)
        afterwards(depth - 1);
    else
        work(0.1);
    KEEP(0);
}

SITE void jumps(void)
{
    rtprof_annotation_begin("kept");
    for (volatile int i = 0; i < 3 * RTPROF_MAX_ANNOTATIONS; i++)
        if (!setjmp(escape))
            abandon(i % 2 ? "abandoned odd" : "abandoned even");
    afterwards(5);
    CHECK(rtprof_annotation_end() == RTPROF_OK);
    CHECK(rtprof_annotation_end() == RTPROF_ERROR_STATE);
}

SITE void thunk(void)
{
    rtprof_annotation_begin("inside");
    work(0.25);
    rtprof_annotation_end();
}

SITE void cut(void)
{
    rtprof_annotation_begin("outside");
    statprof(thunk, 1000);
    rtprof_annotation_end();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(tenants), SCENARIO(before_start),
                                                SCENARIO(forks),   SCENARIO(arguments),
                                                SCENARIO(repeats), SCENARIO(never_repeats),
                                                SCENARIO(nested),  SCENARIO(jumps),
                                                SCENARIO(cut),     {0}};
    return run_scenario(scenarios, argc, argv);
}
