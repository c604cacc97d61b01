/* The one table printer. Columns take the width of their widest cell, and those that hold names
 * give way when the table would not fit the terminal. Cells must be clean text, as a
 * profile's is. */
#ifndef REPORTS_COMMON_TABLE_H
#define REPORTS_COMMON_TABLE_H

#include "reports/common/report.h"

enum {
    MAX_COLUMNS = 16
};

struct column {
    const char *title;
    bool is_name; /* aligned left, and may be cut; other columns are figures */
};

/* Start with the columns set and the rest zeroed. */
struct table {
    const struct column *columns;
    size_t column_count;
    ARRAY(char *) cells;
    bool failed;
};

/* Adds the next cell, row by row. */
void table_add(struct table *table, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Prints the table and frees its cells. */
bool table_print(struct table *table, const struct report *report);

#endif
