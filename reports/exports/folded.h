/* Folded stacks, as flame graph tools read them: "root;...;leaf VALUE". */
#ifndef REPORTS_EXPORTS_FOLDED_H
#define REPORTS_EXPORTS_FOLDED_H

#include "reports/common/report.h"

extern const struct exporter folded_exporter;
/* Each stack's signed change. */
extern const struct exporter folded_difference_exporter;

#endif
