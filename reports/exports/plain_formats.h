/* The two formats that every view has: text, and JSON. The keys of the JSON totals are
 * a promise. */
#ifndef REPORTS_EXPORTS_PLAIN_FORMATS_H
#define REPORTS_EXPORTS_PLAIN_FORMATS_H

#include "reports/common/report.h"

extern const struct exporter text_exporter, json_exporter;

#endif
