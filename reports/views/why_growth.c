#include "reports/views/why_growth.h"

#include <inttypes.h>

#include "analysis/heap/holder_changes.h"
#include "analysis/model/measures.h"
#include "base/common.h"
#include "reports/views/changed_rows.h"
#include "reports/views/why_members.h"
#include "reports/views/why_query.h"
#include "reports/views/why_tables.h"
#include "reports/views/why_words.h"

enum {
    USUAL_ROWS = 8,
    JSON_ROWS = 20,
    /* A path is shown for a root that grew by one part in this many of the first one's growth. */
    PATH_PARTS = 10,
};

/* Unless --top says otherwise, text leaves out changes below this share of the largest. */
static const double notable_share = 0.01;

static double change_of(const void *change)
{
    return (double)((const struct holder_change *)change)->bytes;
}

/* Leaves `changes` with the rows to show, and `*left_out` with the number of the others. */
static bool find_changes(const struct report *report, bool is_text, holder_changes *changes,
                         size_t *left_out)
{
    if (!holder_changes_find(profile_heap(report->profile), why_base(report), why_style(report),
                             why_type(report), changes))
        return FAIL_NO_MEMORY(report->error);
    *left_out = keep_largest_changes(
        (struct changed_rows){changes->items, &changes->count, sizeof *changes->items, change_of},
        report_rows(report, is_text ? USUAL_ROWS : JSON_ROWS),
        is_text && !report->options->top ? notable_share : 0);
    return true;
}

static bool has_path(const struct holder_change *change)
{
    return change->root && change->example != NO_NODE;
}

static bool print_table(const struct report *report, const holder_changes *changes)
{
    static const struct column columns[] = {{"change", false},
                                            {"objects", false},
                                            {"now", false},
                                            {"nearest root", true},
                                            {"allocated by", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    ARRAY_EACH(change, changes) {
        struct phrase site = {""};
        if (change->bytes > 0 && change->site.leaf)
            site = site_phrase(report->profile, change->site);
        table_add(&table, "%s", measure_format_change(MEASURE_LIVE, (double)change->bytes).text);
        table_add(&table, "%+" PRId64, change->objects);
        table_add(&table, "%s", format_bytes((double)change->bytes_now).text);
        table_add(&table, "%s", root_phrase(change->heap, change->root).text);
        table_add(&table, "%s", site.text);
    }
    return table_print(&table, report);
}

static bool print_paths(const struct report *report, const holder_changes *changes)
{
    struct path_lines lines = {0};
    ARRAY_EACH(change, changes) {
        struct retention_path path;
        if (lines.count == USUAL_PATHS || change->bytes <= 0 || !has_path(change) ||
            change->bytes < changes->items[0].bytes / PATH_PARTS)
            continue;
        if (!retention_path_to(change->heap, change->example, &path))
            return FAIL_NO_MEMORY(report->error);
        path_lines_add(&lines, report, change->heap, &path,
                       phrase_of("%s grew most, by %s", type_phrase(change->type).text,
                                 measure_format_change(MEASURE_LIVE, change->type_bytes).text)
                           .text);
    }
    path_lines_end(&lines, report);
    return true;
}

bool why_growth_text(const struct report *report)
{
    holder_changes changes = {0};
    size_t left_out = 0;
    bool ok = find_changes(report, true, &changes, &left_out);
    if (ok)
        fputs(changes.count ? "\n" : "\nNo root holds more or less than it did.\n", report->out);
    ok = ok && (!changes.count || print_table(report, &changes));
    if (ok && left_out)
        fprintf(report->out, "--top %zu shows every root that changed.\n",
                changes.count + left_out);
    ok = ok && print_paths(report, &changes);
    ARRAY_FREE(&changes);
    return ok;
}

static bool write_change(const struct report *report, const struct holder_change *change,
                         struct json *json)
{
    struct retention_path path;
    if (has_path(change) && !retention_path_to(change->heap, change->example, &path))
        return FAIL_NO_MEMORY(report->error);
    json_open_object(json, NULL);
    json_text(json, "text", root_phrase(change->heap, change->root).text);
    json_int(json, "change_bytes", change->bytes);
    json_int(json, "change_objects", change->objects);
    json_uint(json, "live_bytes", change->bytes_now);
    json_text(json, "type", change->type ? change->type->name : NULL);
    json_allocating_site(json, report->profile, change->site);
    if (has_path(change))
        json_path(json, change->heap, why_style(report), &path);
    else
        json_root(json, change->heap, change->root);
    json_close_object(json);
    return true;
}

bool why_growth_json(const struct report *report, struct json *json)
{
    holder_changes changes = {0};
    size_t left_out;
    bool ok = find_changes(report, false, &changes, &left_out);
    json_open_array(json, "growth");
    ARRAY_EACH(change, &changes)
        ok = ok && write_change(report, change, json);
    json_close_array(json);
    ARRAY_FREE(&changes);
    return ok;
}
