/* The lines that say which snapshots a report is about. */
#ifndef REPORTS_VIEWS_WHY_HEADING_H
#define REPORTS_VIEWS_WHY_HEADING_H

#include "analysis/heap/heap.h"
#include "reports/common/report.h"

/* `before` may be NULL. */
void print_snapshot_heading(const struct report *report, const struct heap *before);
/* The members "snapshot", "snapshots" and "peak_marked_bytes", and "base_snapshot" for `before`. */
void json_snapshots(const struct report *report, const struct heap *before, struct json *json);

#endif
