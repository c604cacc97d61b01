/* Most panels read the JSON that `--format json` gives for their views. The stacks are columns of
 * numbers instead, which a browser parses several times faster than objects. */
#include "reports/page/data.h"

#include "analysis/model/measures.h"
#include "analysis/queries/call_tree.h"
#include "reports/exports/plain_formats.h"
#include "reports/page/collections.h"
#include "reports/views/difference_view.h"
#include "reports/views/live_view.h"
#include "reports/views/summary_view.h"
#include "reports/views/why_view.h"

enum {
    SUMMARY_ROWS = 4,
    PANEL_ROWS = 8
};

static void open_element(FILE *out, const char *name)
{
    fprintf(out, "<script type=\"application/json\" id=\"data-%s\">", name);
}

static const char *origin_of(const struct function *function)
{
    return function->roles & (ROLE_COLLECTOR | ROLE_PHASE)    ? "collector"
           : function->roles & ROLE_MARKER                    ? "marker"
           : function->roles & (ROLE_LIBRARY | ROLE_PLUMBING) ? "library"
                                                              : "program";
}

static void write_functions(const struct profile *profile, struct json *json)
{
    json_open_array(json, "functions");
    ARRAY_EACH(function, &profile->functions) {
        json_open_array(json, NULL);
        json_text(json, NULL, function->name);
        json_text(json, NULL,
                  *function->file ? function->file : profile->modules.items[function->module].path);
        json_uint(json, NULL, *function->file ? function->line : 0);
        json_text(json, NULL, origin_of(function));
        json_close_array(json);
    }
    json_close_array(json);
}

/* Only those whose base name is not enough. */
static void write_short_files(const struct profile *profile, struct json *json)
{
    json_open_array(json, "short_files");
    ARRAY_EACH(function, &profile->functions) {
        if (short_file_of(function) == path_basename(function->file))
            continue;
        json_open_array(json, NULL);
        json_text(json, NULL, function->file);
        json_text(json, NULL, short_file_of(function));
        json_close_array(json);
    }
    json_close_array(json);
}

static void write_threads(const struct profile *profile, struct json *json)
{
    json_open_array(json, "threads");
    ARRAY_EACH(thread, &profile->threads) {
        json_open_object(json, NULL);
        json_text(json, "name", thread->name);
        json_uint(json, "tid", thread->tid);
        json_close_object(json);
    }
    json_close_array(json);
}

/* Nodes go in depth-first order, so their depths give the shape. Fills in each node's place. */
static void write_nodes(const struct call_tree *tree, uint32_t *places, struct json *json)
{
    uint32_t count = 0;
    json_open_array(json, "depths");
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true));) {
        places[id] = count++;
        json_uint(json, NULL, tree->nodes.items[id].depth);
    }
    json_close_array(json);
    json_open_array(json, "functions");
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true));)
        json_uint(json, NULL, tree->nodes.items[id].function);
    json_close_array(json);
}

static bool write_tree(const struct profile *profile, const struct measure *measure,
                       const struct call_tree *tree, struct json *json)
{
    uint32_t *places = calloc(tree->nodes.count, sizeof *places);
    if (!places)
        return false;
    write_nodes(tree, places, json);
    json_open_array(json, "rows");
    for (size_t i = 0; i < measure->rows.count; i++) {
        const struct weight *row = &measure->rows.items[i];
        json_uint(json, NULL, places[tree->row_nodes.items[i]]);
        json_uint(json, NULL, profile->contexts.items[row->context].thread);
        json_number(json, NULL, row->value);
    }
    json_close_array(json);
    free(places);
    return true;
}

/* The tree with recursion merged, and where that differs, the one without too. */
static bool write_measure(const struct profile *profile, enum measure_kind kind,
                          struct frame_style style, struct json *json)
{
    const struct measure *measure = &profile->measures[kind];
    struct frame_style merging = style;
    struct call_tree tree;
    merging.collapse = true;
    json_open_object(json, measure_name(kind));
    json_uint(json, "samples", measure->samples);
    bool ok = call_tree_build(&tree, profile, measure, merging) &&
              write_tree(profile, measure, &tree, json);
    if (ok && tree.has_folded && !style.collapse) {
        call_tree_free(&tree);
        json_open_object(json, "unmerged");
        ok = call_tree_build(&tree, profile, measure, style) &&
             write_tree(profile, measure, &tree, json);
        json_close_object(json);
    }
    json_close_object(json);
    call_tree_free(&tree);
    return ok;
}

static bool is_shown(const struct report *report, enum measure_kind kind)
{
    if (!report->base)
        return report->profile->measures[kind].samples > 0;
    return measure_is_in_both(report->base, report->profile, kind);
}

static bool write_profile(const struct report *report, const char *key,
                          const struct profile *profile, struct json *json)
{
    const struct report_options *options = report->options;
    bool ok = true;
    json_open_object(json, key);
    write_functions(profile, json);
    write_short_files(profile, json);
    write_threads(profile, json);
    json_open_object(json, "measures");
    for (int kind = 0; ok && kind < MEASURE_COUNT; kind++)
        if (is_shown(report, kind))
            ok = write_measure(profile, kind,
                               frame_style_for(kind, options->native, options->collapse), json);
    json_close_object(json);
    json_close_object(json);
    return ok || FAIL_NO_MEMORY(report->error);
}

static bool write_stacks(const struct report *report)
{
    struct json json = {.out = report->out};
    open_element(report->out, "stacks");
    json_open_object(&json, NULL);
    json_text(&json, "first_measure", measure_name(report->kind));
    bool ok = write_profile(report, "after", report->profile, &json) &&
              (!report->base || write_profile(report, "before", report->base, &json));
    json_close_object(&json);
    fputs("</script>\n", report->out);
    return ok;
}

static bool write_view(const struct report *report, const char *name, const struct view *view,
                       const struct profile *base, size_t rows)
{
    struct report_options options = *report->options;
    struct report panel = *report;
    options.pattern = view == options.view ? options.pattern : NULL;
    options.view = view;
    options.exporter = &json_exporter;
    options.top = report_rows(report, rows);
    panel.options = &options;
    panel.base = base;
    panel.is_panel = true;
    panel.kind = view->has_measure ? view->kind : report->kind;
    panel.style = frame_style_for(panel.kind, options.native, options.collapse);
    open_element(report->out, name);
    bool ok = json_exporter.write(&panel);
    fputs("</script>\n", report->out);
    return ok;
}

bool page_data_write(const struct report *report)
{
    static const struct view collections = {.name = "gc", .json = page_collections_json};
    static const struct view difference = {.name = "summary", .json = difference_json};
    return write_view(report, "summary", &summary_view, NULL, SUMMARY_ROWS) &&
           (!report->base ||
            write_view(report, "difference", &difference, report->base, PANEL_ROWS)) &&
           write_view(report, "gc", &collections, NULL, PANEL_ROWS) &&
           write_view(report, "live", &live_view, NULL, PANEL_ROWS) &&
           write_view(report, "why", &why_view, NULL, PANEL_ROWS) && write_stacks(report);
}
