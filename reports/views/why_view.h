/* `rt-report why`: what keeps memory alive, and with a pattern, by which paths. */
#ifndef REPORTS_VIEWS_WHY_VIEW_H
#define REPORTS_VIEWS_WHY_VIEW_H

#include "reports/common/report.h"

extern const struct view why_view;

#endif
