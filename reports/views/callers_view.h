/* What --callers shows in place of a measure's table. */
#ifndef REPORTS_VIEWS_CALLERS_VIEW_H
#define REPORTS_VIEWS_CALLERS_VIEW_H

#include "reports/common/report.h"

bool callers_text(const struct report *report);
bool callers_json(const struct report *report, struct json *json);

#endif
