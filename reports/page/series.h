/* What happened when. Time goes in ticks, and a range on the page starts and ends at one, so that
 * it has exactly the samples that --from and --to would choose. */
#ifndef REPORTS_PAGE_SERIES_H
#define REPORTS_PAGE_SERIES_H

#include "reports/page/rows.h"

/* A power of ten. */
uint64_t page_tick_ns(const struct report *report);

/* These write tables, as members of the open object. False when memory ran out. */
bool page_measure_write(struct page_rows *rows, enum measure_kind kind, uint64_t tick_ns,
                        struct json *json);
bool page_lifetimes_write(struct page_rows *rows, enum measure_kind kind, struct json *json);

#endif
