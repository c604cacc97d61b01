/* `rt-report why --base`: the roots that hold more than they did. */
#ifndef REPORTS_VIEWS_WHY_GROWTH_H
#define REPORTS_VIEWS_WHY_GROWTH_H

#include "reports/common/report.h"

/* The report must have both snapshots. */
bool why_growth_text(const struct report *report);
/* The member "growth". */
bool why_growth_json(const struct report *report, struct json *json);

#endif
