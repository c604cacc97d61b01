/* The flat table or call tree of the report's measure, for views that build on it. */
#ifndef TOOLS_REPORT_MEASURE_VIEWS_H
#define TOOLS_REPORT_MEASURE_VIEWS_H

#include "analysis/report.h"

/* Whether the view is one measure by function, and so has callers and differences. */
bool is_measure_view(const struct view *view);

bool measure_view_text(const struct report *report);
bool measure_view_json(const struct report *report, struct json *json);

#endif
