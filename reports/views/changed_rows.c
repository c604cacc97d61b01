#include "reports/views/changed_rows.h"

#include <math.h>
#include <string.h>

size_t keep_largest_changes(struct changed_rows rows, size_t most, double least_share)
{
    char *bytes = rows.items;
    size_t first = 0, end = *rows.count;
    double largest = 0;
    for (size_t kept = 0; kept < most && first < end; kept++) {
        double growth = rows.change_of(bytes + first * rows.row_size);
        double loss = -rows.change_of(bytes + (end - 1) * rows.row_size);
        largest = fmax(largest, fmax(growth, loss));
        if (least_share > 0 && fmax(growth, loss) <= least_share * largest)
            break;
        if (growth >= loss)
            first++;
        else
            end--;
    }
    if (first < end)
        memmove(bytes + first * rows.row_size, bytes + end * rows.row_size,
                (*rows.count - end) * rows.row_size);
    *rows.count -= end - first;
    return end - first;
}
