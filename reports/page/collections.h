/* The collections, for the page's timeline, totals and charts. */
#ifndef REPORTS_PAGE_COLLECTIONS_H
#define REPORTS_PAGE_COLLECTIONS_H

#include "reports/page/rows.h"

/* A program with a small heap collects thousands of times a second. Past this many, a process's
 * collections in one tick share an entry. */
enum {
    MOST_COLLECTIONS = 100000
};

/* Writes them, and each site's share in them, as tables. False when memory ran out. */
bool page_collections_write(struct page_rows *rows, uint64_t tick_ns, struct json *json);

#endif
