/* Who allocated what survived a collection, how long it has lived, and what grows. */
#ifndef REPORTS_VIEWS_LIVE_VIEW_H
#define REPORTS_VIEWS_LIVE_VIEW_H

#include "reports/common/report.h"

extern const struct view live_view;
/* What `live --malloc` stands for. */
extern const struct view malloc_live_view;

#endif
