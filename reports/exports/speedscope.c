/* speedscope's JSON: a sampled profile for the view's measure, or for each one that was recorded.
 * Equal stacks are merged, so the size follows the distinct stacks and not the length of
 * the run. */
#include "analysis/queries/call_tree.h"
#include "base/common.h"
#include "base/whole_numbers.h"
#include "reports/common/report.h"

static const struct {
    const char *name, *unit;
} measures[MEASURE_COUNT] = {
    [MEASURE_CPU] = {"CPU time", "nanoseconds"},
    [MEASURE_WALL] = {"Wall time", "nanoseconds"},
    [MEASURE_ALLOCATED] = {"Allocated", "bytes"},
    [MEASURE_LIVE] = {"Live", "bytes"},
    [MEASURE_COLLECTIONS] = {"Collections", "none"},
    [MEASURE_MALLOC] = {"Allocated through malloc", "bytes"},
    [MEASURE_MALLOC_LIVE] = {"Live in malloc", "bytes"},
};

static bool write_stacks(struct json *json, const struct call_tree *tree)
{
    ARRAY(uint32_t) path = {0};
    bool ok = true;
    json_open_array(json, "samples");
    for (uint32_t id = 0; ok && (id = call_tree_next(tree, id, true));) {
        const struct call_node *node = &tree->nodes.items[id];
        path.count = min_u64(path.count, node->depth - 1);
        ok = ARRAY_PUSH(&path, node->function);
        if (!node->self_samples)
            continue;
        json_open_array(json, NULL);
        ARRAY_EACH(function, &path)
            json_uint(json, NULL, *function);
        json_close_array(json);
    }
    json_close_array(json);
    ARRAY_FREE(&path);
    return ok;
}

static void write_weights(struct json *json, const struct call_tree *tree)
{
    double remainder = 0;
    double total = 0;
    json_open_array(json, "weights");
    for (uint32_t id = 0; (id = call_tree_next(tree, id, true));) {
        const struct call_node *node = &tree->nodes.items[id];
        if (!node->self_samples)
            continue;
        int64_t weight = next_whole_number(&remainder, node->self);
        json_int(json, NULL, weight);
        total += (double)weight;
    }
    json_close_array(json);
    json_uint(json, "startValue", 0);
    json_whole(json, "endValue", total);
}

static bool write_measure(struct json *json, const struct report *report, enum measure_kind kind)
{
    struct call_tree tree;
    struct frame_style style = frame_style_for(kind, report->style.native, report->style.collapse);
    json_open_object(json, NULL);
    json_text(json, "type", "sampled");
    json_text(json, "name", measures[kind].name);
    json_text(json, "unit", measures[kind].unit);
    bool ok = call_tree_build(&tree, report->profile, &report->profile->measures[kind], style) &&
              write_stacks(json, &tree);
    if (ok)
        write_weights(json, &tree);
    json_close_object(json);
    call_tree_free(&tree);
    return ok;
}

/* A frame's index is its function's id. */
static void write_frames(struct json *json, const struct profile *profile)
{
    json_open_object(json, "shared");
    json_open_array(json, "frames");
    ARRAY_EACH(function, &profile->functions) {
        json_open_object(json, NULL);
        json_text(json, "name", function->name);
        if (*function->file)
            json_text(json, "file", function->file);
        if (function->line)
            json_uint(json, "line", function->line);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static bool write_speedscope(const struct report *report)
{
    const struct profile *profile = report->profile;
    struct json json = {.out = report->out};
    json_open_object(&json, NULL);
    json_text(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_text(&json, "exporter", PACKAGE_STRING);
    json_text(&json, "name", profile->command);
    write_frames(&json, profile);
    json_open_array(&json, "profiles");
    bool ok = write_measure(&json, report, report->kind);
    for (enum measure_kind kind = 0; kind < MEASURE_COUNT; kind++)
        if (!report->options->view->has_measure && kind != report->kind &&
            profile->measures[kind].samples)
            ok = ok && write_measure(&json, report, kind);
    json_close_array(&json);
    json_close_object(&json);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct exporter speedscope_exporter = {
    .name = "speedscope", .extensions = ".speedscope.json .speedscope", .write = write_speedscope};
