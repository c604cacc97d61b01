/* `rt-report why` as JSON. docs/json.md lists the keys, which are a promise. */
#ifndef REPORTS_VIEWS_WHY_JSON_H
#define REPORTS_VIEWS_WHY_JSON_H

#include "reports/common/report.h"

bool why_json(const struct report *report, struct json *json);

#endif
