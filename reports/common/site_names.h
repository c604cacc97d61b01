/* How the memory views name the site of an allocation's stack. */
#ifndef REPORTS_COMMON_SITE_NAMES_H
#define REPORTS_COMMON_SITE_NAMES_H

#include "analysis/model/phrase.h"
#include "reports/common/table.h"

/* "file:line", or as much of that as is known. */
struct phrase position_phrase(const struct line *line);

/* One cell: "leaf <- caller", or the leaf alone. */
void table_add_site(struct table *table, const struct profile *profile, uint32_t stack);
/* One cell: "file:line" in the user's own code; empty when unknown. */
void table_add_site_position(struct table *table, const struct profile *profile, uint32_t stack);

/* The members "name" and "caller", and the "file" and "line" of that position. */
void json_site(struct json *json, const struct profile *profile, uint32_t stack);

#endif
