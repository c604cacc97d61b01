/* Telling steady growth from start-up, sawteeth and sampling noise. */
#include <math.h>

#include "analysis/memory/growth.h"
#include "tests/unit/unit.h"

enum {
    INTERVAL = 1000,
    TRIALS = 1000
};

static double growth_of(const double *bytes, size_t count)
{
    uint64_t times_ns[HISTORY_POINTS];
    for (size_t i = 0; i < count; i++)
        times_ns[i] = i * NS_PER_SECOND;
    return steady_growth(times_ns, bytes, count, INTERVAL);
}

static void a_leak_grows_at_its_rate(void **state)
{
    (void)state;
    double plain[40], under_sawtooth[40];
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        plain[i] = 5e4 * (double)i;
        under_sawtooth[i] = plain[i] + 1e5 * (double)(i % 4);
    }
    assert_int_equal(lround(growth_of(plain, COUNT_OF(plain))), 50000);
    assert_true(growth_of(under_sawtooth, COUNT_OF(under_sawtooth)) > 0);
    assert_true(growth_of(plain, 3) == 0);
}

static void start_up_and_sawteeth_do_not(void **state)
{
    (void)state;
    double ramp[40], sawtooth[40];
    for (size_t i = 0; i < COUNT_OF(ramp); i++) {
        ramp[i] = 1e5 * (double)min_u64(i, 25);
        sawtooth[i] = 1e5 * (double)(i % 8);
    }
    assert_true(growth_of(ramp, COUNT_OF(ramp)) == 0);
    assert_true(growth_of(sawtooth, COUNT_OF(sawtooth)) == 0);
}

/* A constant 20 intervals of objects that are all replaced between collections. */
static void noise_hardly_ever_does(void **state)
{
    (void)state;
    uint64_t seed = 1;
    unsigned flagged = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        double bytes[16] = {0};
        for (size_t i = 0; i < COUNT_OF(bytes); i++)
            for (int object = 0; object < 2000; object++)
                bytes[i] += mix_bits(seed++) % 100 == 0 ? INTERVAL : 0;
        flagged += growth_of(bytes, COUNT_OF(bytes)) > 0;
    }
    assert_in_range(flagged, 0, TRIALS / 200);
}

static void history_stays_bounded_and_even(void **state)
{
    (void)state;
    struct history history = {0};
    for (uint64_t i = 0; i < 10000; i++) {
        if (history_takes_collection(&history))
            assert_true(history_add_point(&history, i, 1) &&
                        history_add_bytes(&history, 7, (double)i));
    }
    assert_in_range(history.times_ns.count, HISTORY_POINTS / 2, HISTORY_POINTS);
    for (size_t i = 0; i < history.times_ns.count; i++) {
        assert_int_equal(history.times_ns.items[i], i << history.halvings);
        assert_int_equal(lround(history.trends.items[0].bytes[i]), i << history.halvings);
    }
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leak_grows_at_its_rate), cmocka_unit_test(start_up_and_sawteeth_do_not),
        cmocka_unit_test(noise_hardly_ever_does), cmocka_unit_test(history_stays_bounded_and_even)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
