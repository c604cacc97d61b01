/* The views that are one measure by function: cpu, wall, alloc and gcprof. */
#include "reports/views/measure_views.h"

#include <string.h>

#include "analysis/model/measures.h"
#include "analysis/queries/flat_table.h"
#include "reports/common/json_profile.h"

enum {
    USUAL_ROWS = 40,
    USUAL_TREE_ROWS = 100
};

bool is_measure_view(const struct view *view)
{
    return view->has_measure && strcmp(view->name, measure_name(view->kind)) == 0;
}

bool measure_view_text(const struct report *report)
{
    bool is_tree = report->options->tree;
    /* A pipe gets every row; a person gets a screenful. */
    size_t usual_rows = !report->width ? 0 : is_tree ? USUAL_TREE_ROWS : USUAL_ROWS;
    struct table_request request = {.profile = report->profile,
                                    .kind = report->kind,
                                    .measure = report_measure(report),
                                    .style = report->style,
                                    .top = report_rows(report, usual_rows),
                                    .width = report->width,
                                    .shows_slight_rows = report->options->top != 0,
                                    .is_for_command = true};
    return (is_tree ? print_call_tree : print_flat_table)(report->out, &request) ||
           FAIL_NO_MEMORY(report->error);
}

static void write_functions(const struct report *report, const function_costs *costs,
                            struct json *json)
{
    json_open_array(json, "functions");
    for (size_t i = 0; i < costs->count && i < report_rows(report, SIZE_MAX); i++) {
        const struct function_cost *cost = &costs->items[i];
        json_open_object(json, NULL);
        json_function(json, report->profile, cost->function);
        json_whole(json, "self", cost->self);
        json_whole(json, "cumulative", cost->total);
        json_uint(json, "self_samples", cost->self_samples);
        json_uint(json, "cumulative_samples", cost->total_samples);
        if (measure_is_bytes(report->kind))
            json_whole(json, "self_objects", cost->self_objects);
        if (report->profile->has_calls)
            json_uint(json, "calls", report->profile->functions.items[cost->function].calls);
        json_close_object(json);
    }
    json_close_array(json);
}

/* A list in depth-first order, because JSON parsers refuse deep nesting. */
static void write_tree(const struct report *report, const struct call_tree *tree, struct json *json)
{
    json_open_array(json, "tree");
    for (uint32_t id = call_tree_next(tree, 0, true); id; id = call_tree_next(tree, id, true)) {
        const struct call_node *node = &tree->nodes.items[id];
        json_open_object(json, NULL);
        json_uint(json, "depth", node->depth - 1);
        json_function(json, report->profile, node->function);
        json_whole(json, "self", node->self);
        json_whole(json, "cumulative", node->total);
        json_close_object(json);
    }
    json_close_array(json);
}

bool measure_view_json(const struct report *report, struct json *json)
{
    struct call_tree tree;
    function_costs costs = {0};
    struct frame_style style = report->style;
    style.collapse |= report->options->tree;
    bool ok = call_tree_build(&tree, report->profile, report_measure(report), style) &&
              function_costs_of_tree(&costs, report->profile, &tree);
    json_text(json, "unit", measure_unit(report->kind));
    json_whole(json, "total", report_measure(report)->total);
    json_uint(json, "samples", report_measure(report)->samples);
    if (ok)
        write_functions(report, &costs, json);
    if (ok && report->options->tree)
        write_tree(report, &tree, json);
    ARRAY_FREE(&costs);
    call_tree_free(&tree);
    return ok || FAIL_NO_MEMORY(report->error);
}

#define MEASURE_VIEW(view_name, measure, text_of_help)                                             \
    {                                                                                              \
        .name = (view_name), .help = (text_of_help), .has_measure = true, .kind = (measure),       \
        .text = measure_view_text, .json = measure_view_json                                       \
    }

const struct view cpu_view = MEASURE_VIEW("cpu", MEASURE_CPU, "where the CPU time goes");
const struct view wall_view =
    MEASURE_VIEW("wall", MEASURE_WALL, "where the time goes, waiting included (needs --wall)");
const struct view alloc_view = MEASURE_VIEW("alloc", MEASURE_ALLOCATED, "who allocates");
const struct view malloc_view = MEASURE_VIEW("malloc", MEASURE_MALLOC, NULL);
const struct view gcprof_view = MEASURE_VIEW("gcprof", MEASURE_COLLECTIONS,
                                             "who caused the collections, and who triggered them");
