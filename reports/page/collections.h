/* The page's data on the collector. */
#ifndef REPORTS_PAGE_COLLECTIONS_H
#define REPORTS_PAGE_COLLECTIONS_H

#include "reports/common/report.h"

/* A view's `json`: the part of the `gc` view's that the page shows, with a series of
 * bounded size. */
bool page_collections_json(const struct report *report, struct json *json);

#endif
