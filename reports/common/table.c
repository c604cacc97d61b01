#include "reports/common/table.h"

#include <stdarg.h>

#include "base/common.h"
#include "base/text.h"

enum {
    GAP = 2,
    NARROWEST_NAME = 12
};

void table_add(struct table *table, const char *format, ...)
{
    char *cell = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&cell, format, arguments) < 0)
        cell = NULL;
    va_end(arguments);
    if (cell && ARRAY_PUSH(&table->cells, cell))
        return;
    free(cell);
    table->failed = true;
}

static void measure_columns(const struct table *table, size_t limit, size_t *widths)
{
    size_t total = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        widths[column] = text_width(table->columns[column].title);
        for (size_t i = column; i < table->cells.count; i += table->column_count)
            widths[column] = max_u64(widths[column], text_width(table->cells.items[i]));
        total += widths[column] + (column ? GAP : 0);
    }
    for (; limit && total > limit; total--) {
        size_t *widest = NULL;
        for (size_t column = 0; column < table->column_count; column++)
            if (table->columns[column].is_name && (!widest || widths[column] > *widest))
                widest = &widths[column];
        if (!widest || *widest <= NARROWEST_NAME)
            return;
        --*widest;
    }
}

static void print_row(const struct table *table, FILE *out, const size_t *widths,
                      const char *const *cells)
{
    size_t count = table->column_count;
    while (count > 1 && !*cells[count - 1])
        count--;
    for (size_t column = 0; column < count; column++) {
        size_t natural = min_u64(text_width(cells[column]), widths[column]);
        bool is_name = table->columns[column].is_name;
        fprintf(out, "%*s", (int)((column ? GAP : 0) + (is_name ? 0 : widths[column] - natural)),
                "");
        text_print_fitted(out, cells[column],
                          is_name && column + 1 < count ? widths[column] : natural);
    }
}

static void print_rows(const struct table *table, const struct report *report)
{
    size_t widths[MAX_COLUMNS];
    const char *titles[MAX_COLUMNS] = {""};
    measure_columns(table, report->width, widths);
    for (size_t column = 0; column < table->column_count; column++)
        titles[column] = table->columns[column].title;
    fputs(report->colour ? "\033[1m" : "", report->out);
    print_row(table, report->out, widths, titles);
    fputs(report->colour ? "\033[0m\n" : "\n", report->out);
    for (size_t i = 0; i + table->column_count <= table->cells.count; i += table->column_count) {
        print_row(table, report->out, widths, (const char *const *)&table->cells.items[i]);
        fputc('\n', report->out);
    }
}

bool table_print(struct table *table, const struct report *report)
{
    if (!table->failed && table->column_count)
        print_rows(table, report);
    ARRAY_EACH(cell, &table->cells)
        free(*cell);
    ARRAY_FREE(&table->cells);
    return !table->failed || FAIL_NO_MEMORY(report->error);
}
