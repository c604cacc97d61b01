#include "analysis/queries/regression.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analysis/memory/live.h"
#include "analysis/model/measures.h"
#include "base/common.h"

enum {
    FREE_LIST_BYTES = 16 << 10
};

static bool parse_limit(struct growth_rule *rule, const char *text)
{
    size_t digits = strspn(text, "0123456789.");
    if (digits && strcmp(text + digits, "%") == 0) {
        char *end;
        rule->fraction = strtod(text, &end) / 100;
        return end == text + digits;
    }
    /* A bare number is more likely a forgotten percent sign than bytes or seconds. */
    uint64_t amount = 0;
    bool ok =
        text[digits] && (measure_is_bytes(rule->kind) ? parse_size : parse_duration)(text, &amount);
    rule->amount = (double)amount;
    return ok;
}

static bool parse_rule(struct growth_rule *rule)
{
    static const enum measure_kind kinds[] = {MEASURE_ALLOCATED, MEASURE_CPU,
                                              MEASURE_WALL,      MEASURE_LIVE,
                                              MEASURE_MALLOC,    MEASURE_MALLOC_LIVE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = measure_name(kinds[i]);
        size_t length = strlen(name);
        rule->kind = kinds[i];
        if (strncmp(rule->text, name, length) == 0 && rule->text[length] == '+')
            return parse_limit(rule, rule->text + length + 1);
    }
    return false;
}

bool growth_rules_parse(growth_rules *rules, const char *text, struct error *error)
{
    do {
        struct growth_rule rule = {0};
        size_t length = strcspn(text, ",");
        snprintf(rule.text, sizeof rule.text, "%.*s", (int)length, text);
        if (length >= sizeof rule.text || !parse_rule(&rule))
            return FAIL(
                error,
                "--fail-if takes alloc, cpu, wall, live, malloc or malloc_live and a limit, as "
                "in alloc+5%% or cpu+200ms, not '%s'",
                rule.text);
        if (!ARRAY_PUSH(rules, rule))
            return FAIL_NO_MEMORY(error);
        text += length;
    } while (*text++);
    return true;
}

/* 0 when it is not known. */
static uint64_t counted_total(const struct profile *profile, enum measure_kind kind)
{
    if (kind == MEASURE_LIVE)
        return live_snapshot_bytes(profile);
    return kind == MEASURE_ALLOCATED ? measure_counted_allocation(profile) : 0;
}

/* What a further sample would weigh. The rate of time samples may change as a process runs, so the
 * settings only tell where there are none at all. */
static double sample_weight(const struct profile *profile, const struct profile *other,
                            enum measure_kind kind)
{
    const struct settings *settings = &profile->settings;
    if (measure_is_bytes(kind))
        return settings->alloc_interval > 1 ? (double)settings->alloc_interval : 0;
    const struct measure *measure =
        &(profile->measures[kind].total > 0 ? profile : other)->measures[kind];
    if (measure->total > 0)
        return measure->variance / measure->total;
    return settings->hz ? 1e9 / (double)settings->hz : 0;
}

static struct total sampled_total(const struct profile *profile, const struct profile *other,
                                  enum measure_kind kind)
{
    const struct measure *measure = &profile->measures[kind];
    /* Having drawn no sample does not make a total certain: it is off by about one sample. */
    double weight = sample_weight(profile, other, kind);
    double variance = kind == MEASURE_COLLECTIONS ? 0 : fmax(measure->variance, weight * weight);
    return (struct total){measure->total, variance, profile->ending.lost_records > 0};
}

struct comparison compare_totals(const struct profile *before, const struct profile *after,
                                 enum measure_kind kind)
{
    uint64_t counts[] = {counted_total(before, kind), counted_total(after, kind)};
    if (counts[BEFORE] && counts[AFTER])
        return (struct comparison){
            .totals = {{.value = (double)counts[BEFORE]}, {.value = (double)counts[AFTER]}},
            .is_counted = true,
            .is_exact = true};
    struct comparison comparison = {
        .totals = {sampled_total(before, after, kind), sampled_total(after, before, kind)}};
    comparison.is_exact = comparison_noise(&comparison, 0) == 0;
    return comparison;
}

double comparison_noise(const struct comparison *comparison, double fraction)
{
    const struct total *totals = comparison->totals;
    double scale = 1 + fraction;
    return NOISE_STANDARD_ERRORS *
           sqrt(totals[AFTER].variance + scale * scale * totals[BEFORE].variance);
}

enum verdict comparison_judge(const struct comparison *comparison, const struct growth_rule *rule)
{
    const struct total *totals = comparison->totals;
    double limit = totals[BEFORE].value + totals[BEFORE].value * rule->fraction + rule->amount;
    /* A snapshot includes the collector's free lists, whose lengths differ from run to run. */
    if (comparison->is_counted && rule->kind == MEASURE_LIVE)
        limit += FREE_LIST_BYTES;
    double over = totals[AFTER].value - limit;
    double noise = comparison_noise(comparison, rule->fraction);
    if (over > noise)
        return VERDICT_FAILED;
    return over <= -noise ? VERDICT_PASSED : VERDICT_TOO_NOISY;
}
