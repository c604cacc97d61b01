/* rt-report calls: exact calls and their costs, by function and by caller and callee. */
#include <inttypes.h>
#include <math.h>

#include "analysis/counts/call_totals.h"
#include "analysis/model/names.h"
#include "analysis/model/selection.h"
#include "base/common.h"
#include "base/text.h"
#include "base/units.h"
#include "reports/views/calls_view.h"

enum {
    USUAL_ROWS = 20
};

static const struct {
    const char *title, *key;
    bool is_time;
} cost_columns[COST_COUNT] = {
    [COST_WALL_NS] = {"wall", "wall_ns", true},
    [COST_ALLOCATED_BYTES] = {"allocated", "allocated_bytes", false},
    [COST_CPU_NS] = {"cpu", "cpu_ns", true},
    [COST_FREED_BYTES] = {"freed", "freed_bytes", false},
    [COST_HEAP_BYTES] = {"heap change", "heap_change_bytes", false},
    [COST_PEAK_BYTES] = {"peak rise", "peak_rise_bytes", false},
};

static struct function function_or_root(const struct report *report, uint32_t id)
{
    struct function function = report->profile->functions.items[id];
    if (!id)
        function.name = function.full_name = function.short_name = ROOT_CALL_NAME;
    return function;
}

/* A pair is in focus, or ignored, when either of its functions is. */
static bool pair_is_shown(const struct report *report, uint32_t caller, uint32_t callee)
{
    const struct report_options *options = report->options;
    struct function from = function_or_root(report, caller), to = function_or_root(report, callee);
    unsigned matches = selection_match_function(&options->selection, &from) |
                       selection_match_function(&options->selection, &to);
    return selection_has_stack(&options->selection, matches) &&
           function_matches(&to, &options->callers);
}

bool called_function_is_shown(const struct report *report, uint32_t function)
{
    return pair_is_shown(report, function, function);
}

void table_add_called_function(struct table *table, const struct report *report, uint32_t id)
{
    const struct function *function = &report->profile->functions.items[id];
    table_add(table, "%s", function->name);
    if (*function->file)
        table_add(table, "%s:%u", short_file_of(function), function->line);
    else
        table_add(table, "%s", "");
}

void json_called_function(struct json *json, const struct report *report, uint32_t id)
{
    const struct function *function = &report->profile->functions.items[id];
    json_text(json, "name", function->name);
    json_text(json, "file", function->file);
    json_uint(json, "line", function->line);
}

static void add_cost(struct table *table, enum call_cost cost, double value)
{
    table_add(table, "%s%s", value < 0 ? "-" : "",
              (cost_columns[cost].is_time ? format_duration : format_bytes)(fabs(value)).text);
}

/* Columns for the calls and each recorded cost, and then `last`. */
static struct table table_of_sums(const struct report *report, struct column *columns,
                                  const struct column *last, size_t last_count)
{
    size_t count = 0;
    columns[count++] = (struct column){"calls", false};
    for (int cost = 0; cost < COST_COUNT; cost++)
        if (call_cost_is_recorded(report->profile, cost))
            columns[count++] = (struct column){cost_columns[cost].title, false};
    for (size_t i = 0; i < last_count; i++)
        columns[count++] = last[i];
    return (struct table){.columns = columns, .column_count = count};
}

static void add_sum(struct table *table, const struct report *report, const struct call_sum *sum)
{
    table_add(table, "%" PRIu64, sum->calls);
    for (int cost = 0; cost < COST_COUNT; cost++)
        if (call_cost_is_recorded(report->profile, cost))
            add_cost(table, cost, sum->costs[cost]);
}

bool print_top_rows(struct table *table, const struct report *report, size_t row_count)
{
    size_t left_out = excess(row_count, table->cells.count / table->column_count);
    if (!table_print(table, report))
        return false;
    if (left_out)
        fprintf(report->out, "... and %zu more; --top shows them\n", left_out);
    return true;
}

static bool print_functions(const struct report *report, const struct call_totals *totals)
{
    static const struct column last[] = {
        {"self wall", false}, {"self allocated", false}, {"function", true}, {"", true}};
    struct column columns[MAX_COLUMNS];
    struct table table = table_of_sums(report, columns, last, COUNT_OF(last));
    size_t rows = 0;
    ARRAY_EACH(function, &totals->functions) {
        if (!called_function_is_shown(report, function->function) ||
            ++rows > report_rows(report, USUAL_ROWS))
            continue;
        add_sum(&table, report, &function->total);
        add_cost(&table, COST_WALL_NS, function->self[COST_WALL_NS]);
        add_cost(&table, COST_ALLOCATED_BYTES, function->self[COST_ALLOCATED_BYTES]);
        table_add_called_function(&table, report, function->function);
    }
    return print_top_rows(&table, report, rows);
}

static bool print_edges(const struct report *report, const struct call_totals *totals)
{
    static const struct column last[] = {{"caller", true}, {"callee", true}};
    struct column columns[MAX_COLUMNS];
    struct table table = table_of_sums(report, columns, last, COUNT_OF(last));
    size_t rows = 0;
    ARRAY_EACH(edge, &totals->edges) {
        if (!pair_is_shown(report, edge->caller_function, edge->callee_function) ||
            ++rows > report_rows(report, USUAL_ROWS))
            continue;
        add_sum(&table, report, &edge->sum);
        table_add(&table, "%s", edge->caller);
        table_add(&table, "%s", edge->callee);
    }
    return print_top_rows(&table, report, rows);
}

static bool print_calls(const struct report *report)
{
    if (!report->profile->has_calls) {
        fputs("No calls were counted.\n" HOW_TO_COUNT_CALLS ".\n", report->out);
        return true;
    }
    struct call_totals totals;
    bool ok = call_totals_build(&totals, report->profile) || FAIL_NO_MEMORY(report->error);
    if (ok)
        fprintf(report->out, "%" PRIu64 " calls of %zu functions, %s, %s allocated\n\n",
                totals.root.calls, totals.functions.count,
                format_duration(totals.root.costs[COST_WALL_NS]).text,
                format_bytes(totals.root.costs[COST_ALLOCATED_BYTES]).text);
    ok = ok && print_functions(report, &totals);
    if (ok)
        fputc('\n', report->out);
    ok = ok && print_edges(report, &totals);
    call_totals_free(&totals);
    return ok;
}

static void write_costs(const struct report *report, struct json *json, const double *costs)
{
    for (int cost = 0; cost < COST_COUNT; cost++)
        if (call_cost_is_recorded(report->profile, cost))
            json_whole(json, cost_columns[cost].key, costs[cost]);
}

static void write_functions(const struct report *report, const struct call_totals *totals,
                            struct json *json)
{
    size_t rows = 0;
    json_open_array(json, "functions");
    ARRAY_EACH(function, &totals->functions) {
        if (!called_function_is_shown(report, function->function) ||
            ++rows > report_rows(report, SIZE_MAX))
            continue;
        json_open_object(json, NULL);
        json_called_function(json, report, function->function);
        json_uint(json, "calls", function->total.calls);
        write_costs(report, json, function->total.costs);
        json_open_object(json, "self");
        write_costs(report, json, function->self);
        json_close_object(json);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_edges(const struct report *report, const struct call_totals *totals,
                        struct json *json)
{
    size_t rows = 0;
    json_open_array(json, "pairs");
    ARRAY_EACH(edge, &totals->edges) {
        if (!pair_is_shown(report, edge->caller_function, edge->callee_function) ||
            ++rows > report_rows(report, SIZE_MAX))
            continue;
        json_open_object(json, NULL);
        json_text(json, "caller", edge->caller);
        json_text(json, "callee", edge->callee);
        json_uint(json, "calls", edge->sum.calls);
        write_costs(report, json, edge->sum.costs);
        json_close_object(json);
    }
    json_close_array(json);
}

static bool write_calls(const struct report *report, struct json *json)
{
    static const char *const loss_keys[LOSS_COUNT] = {"repaired_exits", "missed_calls",
                                                      "untraced_events", "unremembered_calls"};
    const struct calls *calls = profile_calls(report->profile);
    struct call_totals totals;
    bool ok = call_totals_build(&totals, report->profile);
    json_uint(json, "calls", totals.root.calls);
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        json_uint(json, loss_keys[loss], calls ? calls->losses[loss] : 0);
    write_functions(report, &totals, json);
    write_edges(report, &totals, json);
    call_totals_free(&totals);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct view calls_view = {.name = "calls",
                                .help = "exact calls, by function and by caller",
                                .text = print_calls,
                                .json = write_calls};
