#include "recorder/code/code_table.h"

#include <string.h>

/* The index of the first range that ends after `address`. */
static size_t first_after(const code_table *table, uint64_t address)
{
    size_t index;
    PARTITION_POINT(index, table->count,
                    table->items[index].start + table->items[index].size <= address);
    return index;
}

bool code_table_add(code_table *table, struct code_range range)
{
    bool is_valid = range.start + range.size > range.start;
    if (!is_valid || !ARRAY_RESERVE(table, table->count + 1)) {
        code_image_free(range.image);
        return !is_valid;
    }
    size_t first = first_after(table, range.start);
    size_t end = first;
    while (end < table->count && table->items[end].start < range.start + range.size)
        code_image_free(table->items[end++].image);
    memmove(&table->items[first + 1], &table->items[end], (table->count - end) * sizeof range);
    table->items[first] = range;
    table->count = table->count + 1 - (end - first);
    return true;
}

const struct code_range *code_table_find(const code_table *table, uint64_t address)
{
    size_t index = first_after(table, address);
    return index < table->count && table->items[index].start <= address ? &table->items[index]
                                                                        : NULL;
}

bool code_table_take(code_table *table, uint64_t start, struct code_range *range)
{
    size_t index = first_after(table, start);
    if (index == table->count || table->items[index].start != start)
        return false;
    *range = table->items[index];
    memmove(&table->items[index], &table->items[index + 1],
            (--table->count - index) * sizeof *range);
    return true;
}

void code_table_free(code_table *table)
{
    ARRAY_EACH(range, table)
        code_image_free(range->image);
    ARRAY_FREE(table);
}
