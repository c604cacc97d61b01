/* The first screen: it fits 80 by 24, names the user's own code first, and ends with what
 * to type. */
#ifndef REPORTS_VIEWS_SUMMARY_VIEW_H
#define REPORTS_VIEWS_SUMMARY_VIEW_H

#include "reports/common/report.h"

extern const struct view summary_view;

#endif
