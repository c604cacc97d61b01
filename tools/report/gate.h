/* --fail-if: one line for each rule, saying whether it held and how sure that is. */
#ifndef TOOLS_REPORT_GATE_H
#define TOOLS_REPORT_GATE_H

#include "analysis/queries/regression.h"
#include "reports/common/report.h"

/* False when a run failed or was cut short, or a rule is about a measure that was not recorded in
 * full: such a gate could never close. */
bool gate_check(const growth_rules *rules, const struct report *report);
/* Returns whether a rule tripped. */
bool gate_print_verdicts(FILE *out, const growth_rules *rules, const struct report *report);

#endif
