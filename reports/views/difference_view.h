/* What --base shows in place of a view. */
#ifndef REPORTS_VIEWS_DIFFERENCE_VIEW_H
#define REPORTS_VIEWS_DIFFERENCE_VIEW_H

#include "reports/common/report.h"

/* For a view without a measure, these cover every measure that both profiles have. */
bool difference_text(const struct report *report);
bool difference_json(const struct report *report, struct json *json);

#endif
