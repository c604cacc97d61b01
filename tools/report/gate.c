#include "tools/report/gate.h"

#include <inttypes.h>

#include "analysis/model/measures.h"

static bool check_run(const struct profile *profile, const char *which, struct error *error)
{
    const struct ending *ending = &profile->ending;
    if (ending->has_status && ending->signal)
        return FAIL(error,
                    "cannot compare: the %s run was killed by signal %" PRIu64 "; record it again",
                    which, ending->signal);
    if (!ending->is_complete || ending->write_errno)
        return FAIL(
            error,
            "cannot compare: the %s profile ends early, or is still being written; record it again",
            which);
    if (ending->has_status && ending->exit_status)
        return FAIL(error,
                    "cannot compare: the %s run failed with exit status %" PRIu64
                    "; record one that exits with 0",
                    which, ending->exit_status);
    if (ending->reached_limit)
        return FAIL(error,
                    "cannot compare: the %s recording stopped at its limit, before the program "
                    "ended; record without --duration and --max-samples",
                    which);
    return true;
}

static bool check_rule(const struct growth_rule *rule, const struct report *report)
{
    struct comparison comparison = compare_totals(report->base, report->profile, rule->kind);
    for (enum side side = 0; side < SIDE_COUNT && !comparison.is_counted; side++) {
        const char *absence =
            measure_absence(side == BEFORE ? report->base : report->profile, rule->kind);
        if (!absence && comparison.totals[side].is_short)
            absence = "It lost records; lower the rates or raise --ring-size";
        if (absence)
            return FAIL(report->error, "cannot check %s in the %s profile. %s", rule->text,
                        side == BEFORE ? "base" : "new", absence);
    }
    return true;
}

bool gate_check(const growth_rules *rules, const struct report *report)
{
    if (rules->count && !(check_run(report->base, "base", report->error) &&
                          check_run(report->profile, "new", report->error)))
        return false;
    ARRAY_EACH(rule, rules)
        if (!check_rule(rule, report))
            return false;
    return true;
}

static const char *remedy_for_noise(enum measure_kind kind)
{
    if (kind == MEASURE_LIVE)
        return "record both with --heap --collect-at-exit, or lower --alloc-interval";
    return measure_is_bytes(kind) ? "run longer or lower --alloc-interval"
                                  : "run longer or raise --hz";
}

static void print_verdict(FILE *out, const struct growth_rule *rule,
                          const struct comparison *comparison, enum verdict verdict)
{
    double before = comparison->totals[BEFORE].value, after = comparison->totals[AFTER].value;
    fprintf(out, "rt-report: %s: %s: %s -> %s (", rule->text,
            verdict == VERDICT_PASSED   ? "passed"
            : verdict == VERDICT_FAILED ? "FAILED"
                                        : "cannot tell",
            measure_format(rule->kind, before).text, measure_format(rule->kind, after).text);
    if (before > 0)
        fprintf(out, "%+.1f%%, ", 100 * (after - before) / before);
    if (comparison->is_exact)
        fputs(!comparison->is_counted      ? "exact)"
              : rule->kind == MEASURE_LIVE ? "exact, from heap snapshots)"
                                           : "the collector's exact count)",
              out);
    else
        fprintf(out, "sampling noise up to %s)",
                measure_format(rule->kind, comparison_noise(comparison, rule->fraction)).text);
    if (verdict == VERDICT_TOO_NOISY)
        fprintf(out, "; %s", remedy_for_noise(rule->kind));
    fputc('\n', out);
}

bool gate_print_verdicts(FILE *out, const growth_rules *rules, const struct report *report)
{
    bool tripped = false;
    ARRAY_EACH(rule, rules) {
        struct comparison comparison = compare_totals(report->base, report->profile, rule->kind);
        enum verdict verdict = comparison_judge(&comparison, rule);
        print_verdict(out, rule, &comparison, verdict);
        tripped |= verdict == VERDICT_FAILED;
    }
    return tripped;
}
