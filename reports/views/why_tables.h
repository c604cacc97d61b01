/* What the tables and paths of `rt-report why` have in common. */
#ifndef REPORTS_VIEWS_WHY_TABLES_H
#define REPORTS_VIEWS_WHY_TABLES_H

#include "analysis/heap/paths.h"
#include "reports/common/table.h"

enum {
    USUAL_PATHS = 5
};

/* Holders, each with its bytes and commonest sites. */
struct holder_table {
    const struct report *report;
    struct column columns[5];
    struct table table;
};

/* The two titles are those of the bytes and of the holder. */
void holder_table_start(struct holder_table *table, const struct report *report, const char *bytes,
                        const char *holder);
void holder_table_add(struct holder_table *table, const char *holder,
                      const struct contents *contents);
/* Prints nothing when it is empty. */
bool holder_table_print(struct holder_table *table);

/* A few paths under one title. They are not in a table, which would cut them. A zeroed one has
 * printed nothing. */
struct path_lines {
    size_t count;
    bool is_doubtful;
};

/* `path` is NULL for what no root reaches. `remark` goes below it, unless it is empty. */
void path_lines_add(struct path_lines *lines, const struct report *report, const struct heap *heap,
                    const struct retention_path *path, const char *remark);
/* Explains the flags, if there were any. */
void path_lines_end(const struct path_lines *lines, const struct report *report);

#endif
