/* The `gc` view is text in gc_view.c and JSON in gc_json.c. */
#ifndef TOOLS_REPORT_GC_VIEW_H
#define TOOLS_REPORT_GC_VIEW_H

#include "analysis/report.h"

bool gc_view_json(const struct report *report, struct json *json);

#endif
