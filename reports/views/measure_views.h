/* The flat table or call tree of the report's measure, for views that build on it. */
#ifndef REPORTS_VIEWS_MEASURE_VIEWS_H
#define REPORTS_VIEWS_MEASURE_VIEWS_H

#include "reports/common/report.h"

/* Whether the view is one measure by function, and so has callers and differences. */
bool is_measure_view(const struct view *view);

bool measure_view_text(const struct report *report);
bool measure_view_json(const struct report *report, struct json *json);

/* What `alloc --malloc` stands for. */
extern const struct view malloc_view;

#endif
