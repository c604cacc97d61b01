/* The parsers of what people type and what the environment holds. Each gets the same text. */
#include <inttypes.h>
#include <string.h>

#include "analysis/queries/regression.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/fuzz/fuzz.h"
#include "tools/push/series.h"
#include "tools/record/options.h"

static void check_units(const char *text)
{
    uint64_t count, bytes, ns;
    bool is_size = parse_size(text, &bytes);
    REQUIRE(!is_size || bytes <= UINT64_C(1) << 63);
    REQUIRE(!parse_duration(text, &ns) || ns <= UINT64_C(1) << 63);
    REQUIRE(!parse_count(text, &count) ||
            (is_size && bytes == count && count == strtoull(text, NULL, 10)));
}

static void check_settings(const char *text)
{
    struct settings parsed = {0}, again = {0};
    char formatted[SETTINGS_TEXT_SIZE];
    if (!settings_parse(text, &parsed))
        return;
    settings_format(&parsed, formatted);
    REQUIRE(settings_parse(formatted, &again) && memcmp(&parsed, &again, sizeof again) == 0);
}

static void check_cleaning(const char *bytes, size_t size)
{
    char *clean = text_clean(bytes, size);
    REQUIRE(clean);
    char *twice = text_clean(clean, strlen(clean));
    REQUIRE(twice && strcmp(clean, twice) == 0 && !strpbrk(clean, "\n\r\t\033\177"));
    free(clean);
    free(twice);
}

static void check_series(const char *text)
{
    char name[SERIES_NAME_SIZE];
    struct error error;
    if (series_name(text, text, text, name, &error))
        REQUIRE(strchr(name, '{') == strrchr(name, '{') &&
                strchr(name, '}') == name + strlen(name) - 1);
}

static void check_rules(const char *text)
{
    growth_rules rules = {0};
    struct error error;
    if (growth_rules_parse(&rules, text, &error))
        ARRAY_EACH(rule, &rules)
            REQUIRE(rule->kind < MEASURE_COUNT && rule->fraction >= 0 && rule->amount >= 0);
    ARRAY_FREE(&rules);
}

/* One argument a line. What rt-record accepts, the agent must accept too. */
static void check_record_options(char *text)
{
    ARRAY(char *) words = {0};
    for (char *word; (word = strsep(&text, "\n"));)
        REQUIRE(ARRAY_PUSH(&words, word));
    REQUIRE(ARRAY_PUSH(&words, NULL));
    struct record_options options;
    struct error error;
    if (record_options_parse(&options, words.items, &error)) {
        char formatted[SETTINGS_TEXT_SIZE];
        settings_format(&options.settings, formatted);
        REQUIRE(settings_parse(formatted, &options.settings));
    }
    ARRAY_EACH(plugin, &options.plugins)
        free((char *)*plugin);
    ARRAY_FREE(&options.plugins);
    ARRAY_FREE(&words);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    char *text = strndup((const char *)bytes, size);
    REQUIRE(text);
    check_cleaning((const char *)bytes, size);
    check_units(text);
    check_settings(text);
    check_series(text);
    check_rules(text);
    check_record_options(text);
    free(text);
}
