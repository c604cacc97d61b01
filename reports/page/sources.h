/* Source text for the page. It is private, so only --source asks for it, and only what lies around
 * the lines of the stacks is written. */
#ifndef REPORTS_PAGE_SOURCES_H
#define REPORTS_PAGE_SOURCES_H

#include "reports/page/rows.h"

/* A member of the open object. False when memory ran out. */
bool page_sources_write(const struct page_rows *rows, struct json *json);

#endif
