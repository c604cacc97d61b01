/* `rt-report types`: how much memory each type has, and with --base, which grew. */
#ifndef REPORTS_VIEWS_TYPES_VIEW_H
#define REPORTS_VIEWS_TYPES_VIEW_H

#include "reports/common/report.h"

extern const struct view types_view;

#endif
