/* Chooses among rows that are sorted from most growth to most shrinking. */
#ifndef REPORTS_VIEWS_CHANGED_ROWS_H
#define REPORTS_VIEWS_CHANGED_ROWS_H

#include <stddef.h>

struct changed_rows {
    void *items;
    size_t *count;
    size_t row_size;
    double (*change_of)(const void *row);
};

/* Keeps, in order, the `most` rows that changed most either way, but none whose change is under
 * `least_share` of the largest. Returns how many it dropped. */
size_t keep_largest_changes(struct changed_rows rows, size_t most, double least_share);

#endif
