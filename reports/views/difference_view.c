#include "reports/views/difference_view.h"

#include <math.h>

#include "analysis/model/measures.h"
#include "analysis/queries/flat_table.h"
#include "analysis/queries/regression.h"
#include "base/common.h"
#include "reports/common/table.h"

enum {
    USUAL_ROWS = 30,
    SUMMARY_ROWS = 3
};

struct changes {
    struct difference difference;
    function_changes functions;
};

static bool find_changes(struct changes *changes, const struct report *report,
                         enum measure_kind kind, bool by_site)
{
    struct frame_style style =
        frame_style_for(kind, report->options->native, report->options->collapse);
    style.cut_at_site = by_site && !style.native;
    changes->functions = (function_changes){0};
    return (difference_build(&changes->difference, report->base, report->profile, kind, style) &&
            difference_by_function(&changes->difference, &changes->functions)) ||
           FAIL_NO_MEMORY(report->error);
}

static void free_changes(struct changes *changes)
{
    ARRAY_FREE(&changes->functions);
    difference_free(&changes->difference);
}

static const struct function *function_of(const struct changes *changes, size_t row)
{
    return &changes->difference.merged.functions.items[changes->functions.items[row].function];
}

static bool is_beyond_noise(const struct function_change *change)
{
    return fabs(change_of(change->self)) > NOISE_STANDARD_ERRORS * change->standard_error;
}

static bool is_compared(const struct report *report, enum measure_kind kind)
{
    if (report->options->view->has_measure)
        return kind == report->kind;
    return measure_is_in_both(report->base, report->profile, kind);
}

static void add_total(struct table *table, const struct report *report, enum measure_kind kind)
{
    struct comparison comparison = compare_totals(report->base, report->profile, kind);
    double before = comparison.totals[BEFORE].value, after = comparison.totals[AFTER].value;
    double noise = comparison_noise(&comparison, 0);
    table_add(table, "%s", kind == MEASURE_COLLECTIONS ? "collections" : measure_name(kind));
    table_add(table, "%s", measure_format(kind, before).text);
    table_add(table, "%s", measure_format(kind, after).text);
    table_add(table, "%s", measure_format_change(kind, after - before).text);
    if (before > 0)
        table_add(table, "%+.1f%%", 100 * (after - before) / before);
    else
        table_add(table, "%s", after > 0 ? "new" : "");
    if (comparison.is_exact)
        table_add(table, "exact");
    else
        table_add(table, "%s noise of %s", fabs(after - before) > noise ? "beyond" : "within",
                  measure_format(kind, noise).text);
}

static bool print_totals(const struct report *report)
{
    static const struct column columns[] = {{"total", true},   {"before", false}, {"after", false},
                                            {"change", false}, {"%", false},      {"", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        if (is_compared(report, kind))
            add_total(&table, report, kind);
    return table_print(&table, report);
}

static bool print_functions(const struct report *report)
{
    static const struct column columns[] = {{"self change", false},
                                            {"before", false},
                                            {"after", false},
                                            {"cumulative", false},
                                            {"procedure", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    enum measure_kind kind = report->kind;
    struct changes changes;
    bool ok = find_changes(&changes, report, kind, report->style.cut_collector);
    size_t count = changes.functions.count;
    size_t shown = min_u64(count, report_rows(report, report->width ? USUAL_ROWS : SIZE_MAX));
    for (size_t row = 0; row < shown; row++) {
        const struct function_change *change = &changes.functions.items[row];
        table_add(&table, "%s %c", measure_format_change(kind, change_of(change->self)).text,
                  is_beyond_noise(change) ? '*' : ' ');
        table_add(&table, "%s", measure_format(kind, change->self[BEFORE]).text);
        table_add(&table, "%s", measure_format(kind, change->self[AFTER]).text);
        table_add(&table, "%s", measure_format_change(kind, change_of(change->total)).text);
        table_add(&table, "%s", function_title(function_of(&changes, row)).text);
    }
    free_changes(&changes);
    if (!ok || !count) {
        fputs(ok ? "No function changed.\n" : "", report->out);
        return ok;
    }
    ok = table_print(&table, report);
    if (shown < count)
        fprintf(report->out, "(%zu more; see --top)\n", count - shown);
    fputs("* beyond sampling noise\n", report->out);
    return ok;
}

/* The caller under which the function's own cost moved most, in the direction of its change. */
static uint32_t main_caller(const struct changes *changes, size_t row, enum measure_kind kind)
{
    const struct profile *merged = &changes->difference.merged;
    const struct function_change *change = &changes->functions.items[row];
    double *by_caller = calloc(merged->functions.count, sizeof *by_caller);
    uint32_t most = 0;
    ARRAY_EACH(weight, &merged->measures[kind].rows) {
        const struct stack_node *node = &merged->stacks.items[weight->stack];
        uint32_t caller =
            location_outermost(merged, merged->stacks.items[node->parent].location)->function;
        if (by_caller && location_outermost(merged, node->location)->function == change->function &&
            caller != change->function)
            by_caller[caller] += weight->value / change_of(change->self);
    }
    for (uint32_t caller = 0; by_caller && caller < merged->functions.count; caller++)
        most = by_caller[caller] > fmax(by_caller[most], 0.5) ? caller : most;
    free(by_caller);
    return most;
}

static void add_change(struct table *table, const struct changes *changes, size_t row,
                       enum measure_kind kind, bool is_first)
{
    const struct function_change *change = &changes->functions.items[row];
    const struct function *function = function_of(changes, row);
    uint32_t caller = main_caller(changes, row, kind);
    table_add(table, "%s", is_first ? measure_name(kind) : "");
    table_add(table, "%s", measure_format_change(kind, change_of(change->self)).text);
    table_add(table, "%s%s%s", function_title(function).text, caller ? " <- " : "",
              function_name(&changes->difference.merged, caller));
    table_add(table, "%s", is_beyond_noise(change) ? "" : "(likeliest; within sampling noise)");
}

/* When the total clearly moved, some function did, however few its samples. The count of rows when
 * the total did not. */
static size_t likeliest_change(const struct changes *changes, const struct report *report,
                               enum measure_kind kind)
{
    static const double least_share = 0.01;
    struct comparison comparison = compare_totals(report->base, report->profile, kind);
    double moved = comparison.totals[AFTER].value - comparison.totals[BEFORE].value, best = 0;
    size_t likeliest = changes->functions.count;
    if (fabs(moved) <=
        fmax(comparison_noise(&comparison, 0), least_share * comparison.totals[BEFORE].value))
        return likeliest;
    for (size_t row = 0; row < changes->functions.count; row++) {
        const struct function_change *change = &changes->functions.items[row];
        double own = copysign(1, moved) * change_of(change->self);
        /* The log of how much better "all of it is here" explains the samples than "none is". */
        double score =
            own > 0 ? fabs(moved) * (own - fabs(moved) / 2) / pow(change->standard_error, 2) : 0;
        if (score > best) {
            best = score;
            likeliest = row;
        }
    }
    return likeliest;
}

static bool add_clear_changes(struct table *table, const struct report *report,
                              enum measure_kind kind)
{
    struct changes changes;
    bool ok = find_changes(&changes, report, kind, true);
    size_t room = report_rows(report, SUMMARY_ROWS), shown = 0;
    for (size_t row = 0; row < changes.functions.count && shown < room; row++)
        if (is_beyond_noise(&changes.functions.items[row]))
            add_change(table, &changes, row, kind, shown++ == 0);
    size_t likeliest = shown ? SIZE_MAX : likeliest_change(&changes, report, kind);
    if (likeliest < changes.functions.count)
        add_change(table, &changes, likeliest, kind, true);
    free_changes(&changes);
    return ok;
}

/* Who triggers collections would only repeat who allocates, so that measure is left out. */
static bool print_clear_changes(const struct report *report)
{
    static const struct column columns[] = {
        {"view", true}, {"self change", false}, {"procedure", true}, {"", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    bool ok = true;
    for (int kind = 0; ok && kind < MEASURE_COUNT; kind++)
        if (kind != MEASURE_COLLECTIONS && is_compared(report, kind))
            ok = add_clear_changes(&table, report, kind);
    if (table.cells.count || table.failed)
        return table_print(&table, report) && ok;
    fputs(ok ? "No function changed by more than sampling noise.\n" : "", report->out);
    return ok;
}

bool difference_text(const struct report *report)
{
    if (!print_totals(report))
        return false;
    fputc('\n', report->out);
    return report->options->view->has_measure ? print_functions(report)
                                              : print_clear_changes(report);
}

static void write_sides(struct json *json, const char *key, const double values[SIDE_COUNT])
{
    json_open_object(json, key);
    json_whole(json, "before", values[BEFORE]);
    json_whole(json, "after", values[AFTER]);
    json_whole(json, "change", round(values[AFTER]) - round(values[BEFORE]));
    json_close_object(json);
}

static bool write_changes(const struct report *report, enum measure_kind kind, bool by_site,
                          struct json *json)
{
    struct changes changes;
    bool ok = find_changes(&changes, report, kind, by_site);
    json_open_array(json, by_site ? "sites" : "functions");
    for (size_t row = 0; row < min_u64(changes.functions.count, report_rows(report, SIZE_MAX));
         row++) {
        const struct function_change *change = &changes.functions.items[row];
        const struct function *function = function_of(&changes, row);
        json_open_object(json, NULL);
        json_text(json, "name", function->name);
        json_text(json, "file", *function->file ? function->file : NULL);
        json_uint(json, "line", function->line);
        write_sides(json, "self", change->self);
        write_sides(json, "cumulative", change->total);
        json_whole(json, "standard_error", change->standard_error);
        json_close_object(json);
    }
    json_close_array(json);
    free_changes(&changes);
    return ok;
}

static bool write_measure(const struct report *report, enum measure_kind kind, struct json *json)
{
    struct comparison comparison = compare_totals(report->base, report->profile, kind);
    json_open_object(json, measure_name(kind));
    json_text(json, "unit", measure_unit(kind));
    write_sides(json, "total",
                (double[]){comparison.totals[BEFORE].value, comparison.totals[AFTER].value});
    json_bool(json, "exact", comparison.is_exact);
    json_whole(json, "standard_error", comparison_noise(&comparison, 0) / NOISE_STANDARD_ERRORS);
    bool ok = write_changes(report, kind, false, json) && write_changes(report, kind, true, json);
    json_close_object(json);
    return ok;
}

bool difference_json(const struct report *report, struct json *json)
{
    bool ok = true;
    json_text(json, "base_command", report->base->command);
    json_open_object(json, "difference");
    for (int kind = 0; ok && kind < MEASURE_COUNT; kind++)
        if (is_compared(report, kind))
            ok = write_measure(report, kind, json);
    json_close_object(json);
    return ok;
}
