/* The data that the page's scripts read, as JSON script elements. page/types.d.ts describes it. */
#ifndef TOOLS_REPORT_PAGE_DATA_H
#define TOOLS_REPORT_PAGE_DATA_H

#include "analysis/report.h"

bool page_data_write(const struct report *report);

#endif
