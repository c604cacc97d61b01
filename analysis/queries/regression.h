/* Decides whether a total grew past a limit, or only seems to because it was sampled. */
#ifndef ANALYSIS_QUERIES_REGRESSION_H
#define ANALYSIS_QUERIES_REGRESSION_H

#include "analysis/queries/difference.h"

struct total {
    double value, variance;
    bool is_short; /* records that belong to it were lost */
};

struct comparison {
    struct total totals[SIDE_COUNT];
    bool is_counted; /* by the collector, or in heap snapshots */
    bool is_exact;   /* counted, or with nothing left to chance */
};

/* "alloc+5%" has a fraction of 0.05, and "cpu+20ms" an amount. */
struct growth_rule {
    enum measure_kind kind;
    double fraction, amount;
    char text[64];
};

typedef ARRAY(struct growth_rule) growth_rules;

enum verdict {
    VERDICT_PASSED,
    VERDICT_FAILED,
    VERDICT_TOO_NOISY,
};

/* Appends the rules of a list that is separated by commas. */
bool growth_rules_parse(growth_rules *rules, const char *text, struct error *error);

/* Unfiltered, allocation compares the collector's own counts, and live data the sizes of heap
 * snapshots, when both profiles have them. */
struct comparison compare_totals(const struct profile *before, const struct profile *after,
                                 enum measure_kind kind);
/* How far the newer total may be from `1 + fraction` times the older one by sampling alone. */
double comparison_noise(const struct comparison *comparison, double fraction);
enum verdict comparison_judge(const struct comparison *comparison, const struct growth_rule *rule);

#endif
