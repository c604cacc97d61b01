/* Chooses among rows that are sorted from most growth to most shrinking. */
#ifndef REPORTS_VIEWS_CHANGED_ROWS_H
#define REPORTS_VIEWS_CHANGED_ROWS_H

#include <stddef.h>
#include <string.h>

/* Keeps the `most` rows that changed most either way, in order. Returns how many it dropped. */
static inline size_t keep_largest_changes(void *rows, size_t *count, size_t row_size, size_t most,
                                          double (*change_of)(const void *row))
{
    char *bytes = rows;
    size_t first = 0, end = *count;
    if (*count <= most)
        return 0;
    for (size_t kept = 0; kept < most; kept++) {
        if (change_of(bytes + first * row_size) >= -change_of(bytes + (end - 1) * row_size))
            first++;
        else
            end--;
    }
    memmove(bytes + first * row_size, bytes + end * row_size, (*count - end) * row_size);
    *count = most;
    return end - first;
}

#endif
