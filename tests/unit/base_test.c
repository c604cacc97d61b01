/* The containers, and the parsing and cleaning of text. */
#include <string.h>

#include "base/intern.h"
#include "base/pattern.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/settings.h"
#include "tests/unit/unit.h"

static void a_map_agrees_with_an_array(void **state)
{
    enum {
        KEYS = 500
    };
    uint64_t truth[KEYS] = {0};
    struct map map = {0};
    uint64_t seed = 1;
    (void)state;
    for (uint64_t step = 1; step < 100000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key), truth[key]);
        if (random_below(&seed, 2)) {
            assert_true(map_put(&map, key, truth[key] = step));
        } else {
            assert_int_equal(map_remove(&map, key), truth[key]);
            truth[key] = 0;
        }
    }
    size_t visited = 0;
    MAP_EACH(entry, &map)
        visited += entry->value == truth[entry->key];
    assert_int_equal(visited, map.count);
    map_free(&map);
}

static void equal_bytes_get_equal_ids(void **state)
{
    struct intern_table table = {0};
    uint32_t first = 0, again = 1, longer = 0, empty = 1;
    (void)state;
    assert_true(intern_text(&table, "name", &first) && intern_bytes(&table, "name", 5, &longer) &&
                intern_bytes(&table, "names", 4, &again) && intern_text(&table, NULL, &empty));
    assert_int_equal(first, again);
    assert_int_not_equal(first, longer);
    assert_int_equal(empty, 0);
    assert_string_equal(interned_text(&table, first), "name");
    intern_table_free(&table);
}

static void sizes_and_durations(void **state)
{
    static const char *const bad[] = {
        "", "K", "-1", "1e3", "0x10", "1.2.3", "1 K B", "nan", "0.2", "1T", "99999999999999999999"};
    uint64_t value;
    (void)state;
    assert_true(parse_size("1.5 MiB", &value) && value == 1572864);
    assert_true(parse_duration("2m", &value) && value == 120 * NS_PER_SECOND);
    assert_true(parse_duration(".5ms", &value) && value == 500 * NS_PER_US);
    assert_false(parse_count("1.0", &value));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_size(bad[i], &value));
    assert_string_equal(format_bytes(999600).text, "1.0 MB");
    assert_string_equal(format_duration(31.4e6).text, "31 ms");
}

static void cleaning_keeps_text_and_escapes_the_rest(void **state)
{
    static const char raw[] = "é\n\033[1m\xff\xc0\x80\xed\xa0\x80\xc2\x9b\xe2\x82";
    (void)state;
    char *clean = text_clean(raw, sizeof raw - 1);
    assert_string_equal(clean, "é\\x0a\\x1b[1m\\xff\\xc0\\x80\\xed\\xa0\\x80\\xc2\\x9b\\xe2\\x82");
    char *again = text_clean(clean, strlen(clean));
    assert_string_equal(again, clean);
    free(clean);
    free(again);
}

static void a_pattern_is_plain_text_unless_it_says_otherwise(void **state)
{
    struct pattern pattern = {0};
    struct error error;
    (void)state;
    assert_true(pattern_compile(&pattern, "a.c", &error));
    assert_true(pattern_matches(&pattern, "data.c") && !pattern_matches(&pattern, "abc"));
    assert_true(pattern_compile(&pattern, "re:^a.c$", &error));
    assert_true(!pattern_matches(&pattern, "data.c") && pattern_matches(&pattern, "abc"));
    assert_false(pattern_compile(&pattern, "re:(", &error));
}

static void settings_survive_the_environment(void **state)
{
    struct settings sent = settings_default(), received;
    char text[SETTINGS_TEXT_SIZE];
    (void)state;
    sent.seed = UINT64_MAX;
    settings_format(&sent, text);
    assert_true(settings_parse(text, &received));
    assert_memory_equal(&sent, &received, sizeof sent);
    text[strlen(text) - 1] = '\0';
    assert_false(settings_parse(text, &received));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(equal_bytes_get_equal_ids),
        cmocka_unit_test(sizes_and_durations),
        cmocka_unit_test(cleaning_keeps_text_and_escapes_the_rest),
        cmocka_unit_test(a_pattern_is_plain_text_unless_it_says_otherwise),
        cmocka_unit_test(settings_survive_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
