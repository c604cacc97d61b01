/* The data that the page's scripts read, as JSON script elements. page/types.d.ts describes it. */
#ifndef REPORTS_PAGE_DATA_H
#define REPORTS_PAGE_DATA_H

#include "reports/common/report.h"

bool page_data_write(const struct report *report);

#endif
