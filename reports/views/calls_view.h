/* What the views of exact calls share. */
#ifndef REPORTS_VIEWS_CALLS_VIEW_H
#define REPORTS_VIEWS_CALLS_VIEW_H

#include "reports/common/table.h"

/* By --focus, --ignore and --callers. */
bool called_function_is_shown(const struct report *report, uint32_t function);
/* Two cells: the name, and where it is defined. */
void table_add_called_function(struct table *table, const struct report *report, uint32_t id);
void json_called_function(struct json *json, const struct report *report, uint32_t id);
/* Prints the table, and says how many of `row_count` rows it lacks. */
bool print_top_rows(struct table *table, const struct report *report, size_t row_count);

#endif
