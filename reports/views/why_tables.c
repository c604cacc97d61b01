#include "reports/views/why_tables.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/heap/heap_load.h"
#include "base/common.h"
#include "base/units.h"
#include "reports/views/why_words.h"

enum {
    MAX_SITES = 3,
    /* After the first, a site is shown if it has this share of its holder's samples. */
    MIN_SITE_PERCENT = 10,
};

void holder_table_start(struct holder_table *table, const struct report *report, const char *bytes,
                        const char *holder)
{
    *table = (struct holder_table){
        .report = report,
        .columns = {{bytes, false},
                    {"%", false},
                    {"objects", false},
                    {holder, true},
                    {"allocated by", true}},
        .table = {.columns = table->columns, .column_count = COUNT_OF(table->columns)}};
}

/* Further sites take rows of their own. */
static void add_sites(const struct profile *profile, const struct contents *contents,
                      struct table *table)
{
    if (!contents->sites.count)
        table_add(table, "%s", "");
    for (size_t i = 0; i < contents->sites.count && i < MAX_SITES; i++) {
        const struct site_bytes *site = &contents->sites.items[i];
        double percent = 100 * site->bytes / fmax(contents->sampled_bytes, 1);
        if (i && percent < MIN_SITE_PERCENT)
            break;
        for (size_t column = 1; i && column < table->column_count; column++)
            table_add(table, "%s", "");
        table_add(table, "%3.0f%% %s", percent, site_phrase(profile, site->site).text);
    }
}

void holder_table_add(struct holder_table *table, const char *holder,
                      const struct contents *contents)
{
    const struct heap *heap = profile_heap(table->report->profile);
    struct table *cells = &table->table;
    table_add(cells, "%s", format_bytes((double)contents->bytes).text);
    table_add(cells, "%.1f", 100 * (double)contents->bytes / (double)heap->marked_bytes);
    table_add(cells, "%" PRIu64, contents->objects);
    table_add(cells, "%s", holder);
    add_sites(heap->profile, contents, cells);
}

bool holder_table_print(struct holder_table *table)
{
    if (!table->table.cells.count && !table->table.failed)
        return true;
    fputc('\n', table->report->out);
    return table_print(&table->table, table->report);
}

void path_lines_add(struct path_lines *lines, const struct report *report, const struct heap *heap,
                    const struct retention_path *path, const char *remark)
{
    if (!lines->count++)
        fputs("\nTypical paths:\n", report->out);
    fprintf(report->out, "  %s\n", (path ? path_phrase(heap, path) : root_phrase(heap, NULL)).text);
    if (*remark)
        fprintf(report->out, "      %s\n", remark);
    lines->is_doubtful |= path && path_is_doubtful(path);
}

void path_lines_end(const struct path_lines *lines, const struct report *report)
{
    if (lines->is_doubtful)
        fputs(
            "\nA hop marked [...] may be false retention: a word that only looks like a pointer.\n",
            report->out);
}
