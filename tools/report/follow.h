/* --follow: shows a report again whenever its files change, until their recording ends. */
#ifndef TOOLS_REPORT_FOLLOW_H
#define TOOLS_REPORT_FOLLOW_H

#include "reports/common/report.h"

/* For a report whose destination is open and whose profiles are not loaded. */
bool follow_report(struct report *report);

#endif
