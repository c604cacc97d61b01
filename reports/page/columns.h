/* A table of whole numbers, as the page holds its bulk: column after column,
 * deflated, in base 64. web/columns.js reads it. */
#ifndef REPORTS_PAGE_COLUMNS_H
#define REPORTS_PAGE_COLUMNS_H

#include "base/intern.h"
#include "base/json.h"

struct columns {
    /* Separated by spaces. One that starts with "+" is stored as the steps between its values. */
    const char *names;
    ARRAY(int64_t) values; /* row after row */
    size_t rows;
    struct intern_table known; /* the rows of COLUMNS_INTERN */
    bool failed;               /* memory ran out */
};

/* These take one value for each name, and give the row's index. A failure gives 0, and shows in
 * columns_write. The second adds equal rows once. */
#define COLUMNS_ADD(table, ...)                                                                    \
    columns_add(table, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}))
#define COLUMNS_INTERN(table, ...)                                                                 \
    columns_intern(table, (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}))

uint32_t columns_add(struct columns *table, const int64_t *row, size_t size);
uint32_t columns_intern(struct columns *table, const int64_t *row, size_t size);
/* The values of a row that was added. */
int64_t *columns_row(const struct columns *table, size_t index);
/* The nearest whole number within 2^60, as all values must be. */
int64_t columns_whole(double value);

/* False when memory ran out, now or earlier. */
bool columns_write(const struct columns *table, struct json *json, const char *key);
void columns_free(struct columns *table);

#endif
