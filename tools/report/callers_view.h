/* What --callers shows in place of a measure's table. */
#ifndef TOOLS_REPORT_CALLERS_VIEW_H
#define TOOLS_REPORT_CALLERS_VIEW_H

#include "analysis/report.h"

bool callers_text(const struct report *report);
bool callers_json(const struct report *report, struct json *json);

#endif
