/* Start, stop, reset, the closure form and the queries; it checks them against each other. */
#include <math.h>
#include <rtprof.h>
#include <string.h>

#include "host.h"

SITE double inside(double seconds)
{
    return burn(seconds);
}

SITE void outside(void)
{
    KEEP(burn(0.0005) > 0);
}

SITE void *closure(void *count)
{
    KEEP(inside(0.05) > 0);
    ++*(int *)count;
    return count;
}

static int add_self(const struct rtprof_function *function, void *sum)
{
    *(double *)sum += function->self;
    return 0;
}

static int add_stack(const struct rtprof_function *const *frames, size_t depth, uint64_t samples,
                     double value, void *sum)
{
    CHECK(samples > 0 && strcmp(frames[depth - 1]->name, "closure") == 0);
    *(double *)sum += value;
    return 0;
}

static int add_root(const struct rtprof_function *function, size_t depth, uint64_t samples,
                    double value, void *sum)
{
    CHECK(samples > 0 && value <= function->cumulative + 1e-9);
    *(double *)sum += depth == 0 ? value : 0;
    return 0;
}

static void check_closure_and_queries(void)
{
    int count = 0;
    void *result;
    struct rtprof_options options = RTPROF_OPTIONS_INIT;
    options.loop = 4;
    options.stream = stderr;
    options.output = "closure.msgpack";
    CHECK(rtprof_run(closure, &count, &options, &result) == RTPROF_OK);
    CHECK(count == 4 && result == &count);

    struct rtprof_profile *profile;
    const struct rtprof_function *function;
    double sums[3] = {0};
    CHECK(rtprof_profile_open(NULL, RTPROF_CPU, &profile) == RTPROF_OK);
    CHECK(!rtprof_fold(profile, add_self, &sums[0]) &&
          !rtprof_stacks(profile, add_stack, &sums[1]) &&
          !rtprof_call_tree(profile, add_root, &sums[2]));
    for (int i = 0; i < 3; i++)
        CHECK(fabs(sums[i] - rtprof_profile_totals(profile)->total) < 1e-9);
    CHECK(rtprof_find_function(profile, "inside", &function) == RTPROF_OK);
    CHECK(function->cumulative > 0.1 && strstr(function->file, "queries.c"));
    CHECK(rtprof_find_function(profile, "absent", &function) == RTPROF_ERROR_NOT_FOUND);
    CHECK(strstr(rtprof_error_message(), "absent"));
    CHECK(!rtprof_display(profile, RTPROF_TREE, NULL) && !rtprof_display_anomalies(profile, NULL));
    rtprof_profile_close(profile);

    options.hz = -5;
    CHECK(rtprof_run(closure, &count, &options, NULL) == RTPROF_ERROR_ARGUMENT && count == 5);
    CHECK(rtprof_start(&(struct rtprof_options){0}) == RTPROF_ERROR_ARGUMENT);
}

static void check_nesting(void)
{
    struct rtprof_profile *profile;
    CHECK(rtprof_stop() == RTPROF_ERROR_STATE && rtprof_reset() == RTPROF_OK);
    CHECK(rtprof_profile_open(NULL, RTPROF_CPU, &profile) == RTPROF_ERROR_NOT_FOUND);
    CHECK(!rtprof_start(NULL) && !rtprof_start(NULL) && !rtprof_stop() && rtprof_active());
    CHECK(rtprof_reset() == RTPROF_ERROR_STATE);
    CHECK(rtprof_profile_open(NULL, RTPROF_CPU, &profile) == RTPROF_ERROR_STATE);
    CHECK(!rtprof_stop() && !rtprof_active() && !rtprof_reset());
}

/* Every stretch is far shorter than the period, so only the kept remainder can give samples. */
static void sample_short_stretches(void)
{
    struct rtprof_options options = {.size = sizeof options, .hz = 50};
    double total = 0;
    for (int i = 0; i < 400; i++) {
        CHECK(rtprof_start(&options) == RTPROF_OK);
        total += inside(0.002);
        CHECK(rtprof_stop() == RTPROF_OK);
        outside();
    }
    printf("inside %f\n", total);
}

int main(void)
{
    GC_INIT();
    check_closure_and_queries();
    check_nesting();
    sample_short_stretches();
}
