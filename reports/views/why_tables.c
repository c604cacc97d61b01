#include "reports/views/why_tables.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/heap/heap_load.h"
#include "base/units.h"
#include "reports/views/why_words.h"

enum {
    MAX_LINES = 3,
    /* After the first, a type or a site is shown if it has this share of its holder. */
    MIN_PERCENT = 10,
};

void holder_table_start(struct holder_table *table, const struct report *report, const char *bytes,
                        const char *holder)
{
    bool has_types = heap_has_types(profile_heap(report->profile));
    *table = (struct holder_table){
        .report = report,
        .columns = {{bytes, false}, {"%", false}, {"objects", false}, {holder, true}, {"types", true}},
        .table = {.columns = table->columns, .column_count = has_types ? 6 : 5},
        .has_types = has_types};
    table->columns[table->table.column_count - 1] = (struct column){"allocated by", true};
}

static struct phrase share_phrase(size_t line, double part, double whole, struct phrase name)
{
    double percent = 100 * part / fmax(whole, 1);
    return line && percent < MIN_PERCENT ? (struct phrase){""}
                                         : phrase_of("%3.0f%% %s", percent, name.text);
}

static struct phrase type_cell(const struct heap *heap, const struct contents *contents, size_t line)
{
    if (line >= contents->types.count)
        return (struct phrase){""};
    const struct type_share *share = &contents->types.items[line];
    return share_phrase(line, (double)share->bytes, (double)contents->bytes,
                        type_phrase(heap_type(heap, share->type)));
}

static struct phrase site_cell(const struct heap *heap, const struct contents *contents, size_t line)
{
    if (line >= contents->sites.count)
        return (struct phrase){""};
    const struct site_bytes *site = &contents->sites.items[line];
    return share_phrase(line, site->bytes, contents->sampled_bytes,
                        site_phrase(heap->profile, site->site));
}

/* Further types and sites take lines of their own. */
void holder_table_add(struct holder_table *table, const char *holder,
                      const struct contents *contents)
{
    const struct heap *heap = profile_heap(table->report->profile);
    struct table *cells = &table->table;
    table_add(cells, "%s", format_bytes((double)contents->bytes).text);
    table_add(cells, "%.1f", 100 * (double)contents->bytes / (double)heap->marked_bytes);
    table_add(cells, "%" PRIu64, contents->objects);
    table_add(cells, "%s", holder);
    for (size_t line = 0; line < MAX_LINES; line++) {
        struct phrase type = table->has_types ? type_cell(heap, contents, line) : (struct phrase){""};
        struct phrase site = site_cell(heap, contents, line);
        if (line && !*type.text && !*site.text)
            break;
        for (size_t column = 0; line && column < 4; column++)
            table_add(cells, "%s", "");
        if (table->has_types)
            table_add(cells, "%s", type.text);
        table_add(cells, "%s", site.text);
    }
}

bool holder_table_print(struct holder_table *table)
{
    if (!table->table.cells.count && !table->table.failed)
        return true;
    fputc('\n', table->report->out);
    return table_print(&table->table, table->report);
}

void path_lines_add(struct path_lines *lines, const struct report *report, const struct heap *heap,
                    const struct retention_path *path)
{
    if (!lines->count++)
        fputs("\nTypical paths:\n", report->out);
    fprintf(report->out, "  %s\n", path_phrase(heap, path).text);
    lines->is_doubtful |= path_is_doubtful(path);
}

void path_lines_end(const struct path_lines *lines, const struct report *report)
{
    if (lines->is_doubtful)
        fputs(
            "\nA hop marked [...] may be false retention: a word that only looks like a pointer.\n",
            report->out);
}
