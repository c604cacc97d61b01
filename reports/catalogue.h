/* Every view and every output format. */
#ifndef REPORTS_CATALOGUE_H
#define REPORTS_CATALOGUE_H

#include "reports/common/report.h"

extern const struct view *const views[];
extern const size_t view_count;
extern const struct exporter *const exporters[];
extern const size_t exporter_count;

/* These return NULL when there is none. */
const struct view *view_named(const char *name);
const struct exporter *exporter_named(const char *name);
/* By the longest extension that fits. */
const struct exporter *exporter_for_path(const char *path);

#endif
