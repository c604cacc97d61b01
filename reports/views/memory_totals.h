/* The first screen's totals: collections, the two allocators, and resident memory. */
#ifndef REPORTS_VIEWS_MEMORY_TOTALS_H
#define REPORTS_VIEWS_MEMORY_TOTALS_H

#include "reports/common/report.h"

/* Returns how many lines it printed, not counting the empty one after them. */
size_t memory_totals_print(const struct report *report);
/* Adds the member `resident`. */
void memory_totals_json(const struct profile *profile, struct json *json);

#endif
