/* How the memory views name the site of an allocation's stack. */
#ifndef TOOLS_REPORT_SITE_NAMES_H
#define TOOLS_REPORT_SITE_NAMES_H

#include <limits.h>

#include "tools/report/table.h"

struct position_text {
    char text[NAME_MAX + sizeof ":4294967295"];
};

/* "file:line", or as much of that as is known. */
struct position_text position_text(const struct line *line);

/* One cell: "leaf <- caller", or the leaf alone. */
void table_add_site(struct table *table, const struct profile *profile, uint32_t stack);
/* One cell: "file:line" in the user's own code; empty when unknown. */
void table_add_site_position(struct table *table, const struct profile *profile, uint32_t stack);

/* The members "name" and "caller", and the "file" and "line" of that position. */
void json_site(struct json *json, const struct profile *profile, uint32_t stack);

#endif
