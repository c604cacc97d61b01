/* A pair of caller and callee counts once per stack, and a function is not its own caller, so
 * recursion never lifts a caller above its callee's cumulative cost. */
#include "reports/views/callers_view.h"

#include "analysis/model/measures.h"
#include "analysis/model/names.h"
#include "analysis/queries/flat_table.h"
#include "base/common.h"
#include "reports/common/json_profile.h"
#include "reports/common/table.h"

enum {
    USUAL_ROWS = 10
};

struct call {
    uint32_t callee, caller; /* caller 0: the callee is the root of the stack */
    uint32_t open_frames;    /* on the path being walked */
    double value;
};

typedef ARRAY(struct call) call_list;

struct callers {
    function_costs callees; /* the heaviest first */
    call_list calls;        /* by callee, then the heaviest first */
};

static int compare_callees(const void *left, const void *right)
{
    const struct function_cost *a = left, *b = right;
    int order = COMPARE(b->total, a->total);
    return order ? order : COMPARE(a->function, b->function);
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left, *b = right;
    int order = COMPARE(a->callee, b->callee);
    order = order ? order : COMPARE(b->value, a->value);
    return order ? order : COMPARE(a->caller, b->caller);
}

static uint64_t call_key(const struct call_tree *tree, uint32_t id)
{
    const struct call_node *node = &tree->nodes.items[id];
    return map_pair(node->function, tree->nodes.items[node->parent].function);
}

static bool sum_calls(call_list *calls, const struct call_tree *tree, const bool *is_callee)
{
    const struct call_node *nodes = tree->nodes.items;
    struct map rows = {0};
    bool ok = true;
    *calls = (call_list){0};
    for (uint32_t previous = 0, id = 0; ok && (id = call_tree_next(tree, id, true));
         previous = id) {
        for (; previous != nodes[id].parent; previous = nodes[previous].parent) {
            uint64_t row = map_get(&rows, call_key(tree, previous));
            if (row && calls->items)
                calls->items[row - 1].open_frames--;
        }
        struct call first = {nodes[id].function, nodes[nodes[id].parent].function, 0, 0};
        if (!is_callee[first.callee] || first.callee == first.caller)
            continue;
        uint64_t key = call_key(tree, id);
        ok = map_get(&rows, key) || (ARRAY_PUSH(calls, first) && map_put(&rows, key, calls->count));
        struct call *call = ok ? &calls->items[map_get(&rows, key) - 1] : NULL;
        if (call && call->open_frames++ == 0)
            call->value += nodes[id].total;
    }
    map_free(&rows);
    ARRAY_SORT(calls, compare_calls);
    return ok;
}

static void keep_matching(function_costs *costs, const struct report *report, bool *is_callee)
{
    size_t kept = 0;
    ARRAY_EACH(cost, costs) {
        const struct function *function = &report->profile->functions.items[cost->function];
        is_callee[cost->function] =
            cost->total > 0 && function_matches(function, &report->options->callers);
        if (is_callee[cost->function])
            costs->items[kept++] = *cost;
    }
    costs->count = kept;
    ARRAY_SORT(costs, compare_callees);
}

static bool find_callers(struct callers *callers, const struct report *report)
{
    struct call_tree tree;
    *callers = (struct callers){0};
    bool *is_callee = calloc(report->profile->functions.count, sizeof *is_callee);
    bool ok = call_tree_build(&tree, report->profile, report_measure(report), report->style) &&
              is_callee && function_costs_of_tree(&callers->callees, report->profile, &tree);
    if (ok)
        keep_matching(&callers->callees, report, is_callee);
    ok = ok && sum_calls(&callers->calls, &tree, is_callee);
    free(is_callee);
    call_tree_free(&tree);
    return ok || FAIL_NO_MEMORY(report->error);
}

static void free_callers(struct callers *callers)
{
    ARRAY_FREE(&callers->callees);
    ARRAY_FREE(&callers->calls);
}

/* How many calls have a callee below `function`. */
static size_t calls_before(const struct callers *callers, uint32_t function)
{
    size_t at;
    PARTITION_POINT(at, callers->calls.count, callers->calls.items[at].callee < function);
    return at;
}

static void add_row(struct table *table, const struct report *report, double value,
                    const char *prefix, uint32_t function)
{
    table_add(table, "%.2f", 100 * value / report_measure(report)->total);
    table_add(table, "%s", measure_format(report->kind, value).text);
    table_add(table, "%s%s", prefix,
              function ? function_title(&report->profile->functions.items[function]).text
                       : "(the root of the stack)");
}

static void add_omission(struct table *table, const char *prefix, size_t count)
{
    if (!count)
        return;
    table_add(table, "%s", "");
    table_add(table, "%s", "");
    table_add(table, "%s(%zu more; see --top)", prefix, count);
}

static bool print_callers(const struct callers *callers, const struct report *report)
{
    static const struct column columns[] = {
        {"%", false}, {"cumulative", false}, {"procedure <- caller", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t most = report_rows(report, report->width ? USUAL_ROWS : SIZE_MAX);
    for (size_t i = 0; i < min_u64(callers->callees.count, most); i++) {
        const struct function_cost *callee = &callers->callees.items[i];
        size_t first = calls_before(callers, callee->function);
        size_t count = calls_before(callers, callee->function + 1) - first;
        add_row(&table, report, callee->total, "", callee->function);
        for (size_t at = first; at < first + min_u64(count, most); at++)
            add_row(&table, report, callers->calls.items[at].value, "  <- ",
                    callers->calls.items[at].caller);
        add_omission(&table, "  <- ", excess(count, most));
    }
    add_omission(&table, "", excess(callers->callees.count, most));
    return table_print(&table, report);
}

bool callers_text(const struct report *report)
{
    struct callers callers;
    bool ok = find_callers(&callers, report);
    if (ok && callers.callees.count)
        ok = print_callers(&callers, report);
    else if (ok)
        fprintf(report->out, "No function in the %s samples matches --callers.\n",
                measure_name(report->kind));
    free_callers(&callers);
    return ok;
}

static void write_callee(const struct callers *callers, const struct function_cost *callee,
                         const struct report *report, struct json *json)
{
    size_t first = calls_before(callers, callee->function);
    size_t count = calls_before(callers, callee->function + 1) - first;
    json_open_object(json, NULL);
    json_function(json, report->profile, callee->function);
    json_whole(json, "self", callee->self);
    json_whole(json, "cumulative", callee->total);
    json_open_array(json, "callers");
    for (size_t at = first; at < first + min_u64(count, report_rows(report, SIZE_MAX)); at++) {
        const struct call *call = &callers->calls.items[at];
        json_open_object(json, NULL);
        if (call->caller)
            json_function(json, report->profile, call->caller);
        else
            json_null(json, "name");
        json_whole(json, "cumulative", call->value);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

bool callers_json(const struct report *report, struct json *json)
{
    struct callers callers;
    bool ok = find_callers(&callers, report);
    json_text(json, "unit", measure_unit(report->kind));
    json_whole(json, "total", report_measure(report)->total);
    json_open_array(json, "functions");
    for (size_t i = 0; ok && i < min_u64(callers.callees.count, report_rows(report, SIZE_MAX)); i++)
        write_callee(&callers, &callers.callees.items[i], report, json);
    json_close_array(json);
    free_callers(&callers);
    return ok;
}
