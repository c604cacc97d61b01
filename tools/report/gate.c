#include "tools/report/gate.h"

#include "analysis/model/measures.h"

bool gate_check(const growth_rules *rules, const struct report *report)
{
    ARRAY_EACH(rule, rules) {
        if (compare_totals(report->base, report->profile, rule->kind).is_counted)
            continue;
        const char *in_base = measure_absence(report->base, rule->kind);
        const char *absence = in_base ? in_base : measure_absence(report->profile, rule->kind);
        if (absence)
            return FAIL(report->error, "cannot check %s in the %s profile. %s", rule->text,
                        in_base ? "base" : "new", absence);
    }
    return true;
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
        fputs(comparison->is_counted ? "the collector's exact count)" : "exact)", out);
    else
        fprintf(out, "sampling noise up to %s)",
                measure_format(rule->kind, comparison_noise(comparison, rule->fraction)).text);
    if (verdict == VERDICT_TOO_NOISY)
        fprintf(out, "; run longer or %s",
                measure_is_bytes(rule->kind) ? "lower --alloc-interval" : "raise --hz");
    if (verdict == VERDICT_INCOMPLETE)
        fputs("; a recording ended early or lost records, so record it again", out);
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
