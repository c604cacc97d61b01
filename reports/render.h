/* Writes a loaded report: its view in its format, or what --base or --callers makes of them. */
#ifndef REPORTS_RENDER_H
#define REPORTS_RENDER_H

#include "reports/common/report.h"

bool render_report(const struct report *report);
/* The warnings that the report itself does not show. */
void render_warnings(FILE *out, const struct report *report);

#endif
