/* What a range of time can change is in tables of numbers, from which the scripts work it out. The
 * other panels read the JSON that `--format json` gives for their views. */
#include "reports/page/data.h"

#include "analysis/heap/heap_load.h"
#include "analysis/memory/gc_statistics.h"
#include "analysis/model/measures.h"
#include "reports/exports/plain_formats.h"
#include "reports/page/collections.h"
#include "reports/page/series.h"
#include "reports/page/sources.h"
#include "reports/views/difference_view.h"
#include "reports/views/live_view.h"
#include "reports/views/summary_view.h"
#include "reports/views/types_view.h"
#include "reports/views/why_view.h"

enum {
    SUMMARY_ROWS = 4,
    PANEL_ROWS = 8
};

static void open_element(FILE *out, const char *name)
{
    fprintf(out, "<script type=\"application/json\" id=\"data-%s\">", name);
}

static bool is_shown(const struct report *report, enum measure_kind kind)
{
    if (report->base)
        return measure_is_in_both(report->base, report->profile, kind);
    /* What is gone by the end was live in some range. */
    ARRAY_EACH(lifetime, &report->profile->lifetimes)
        if (kind == (lifetime->is_malloc ? MEASURE_MALLOC_LIVE : MEASURE_LIVE))
            return true;
    return report->profile->measures[kind].samples > 0;
}

static bool write_tables(const struct report *report, struct page_rows *rows, struct json *json)
{
    uint64_t tick_ns = page_tick_ns(report);
    bool ok = true;
    json_open_object(json, "measures");
    for (int kind = 0; ok && kind < MEASURE_COUNT; kind++)
        ok = !is_shown(report, kind) || page_measure_write(rows, kind, tick_ns, json);
    json_close_object(json);
    json_open_object(json, "tables");
    ok = ok && page_lifetimes_write(rows, MEASURE_LIVE, json) &&
         page_lifetimes_write(rows, MEASURE_MALLOC_LIVE, json) &&
         page_collections_write(rows, tick_ns, json) && page_rows_write(rows, json);
    json_close_object(json);
    return ok;
}

static void write_spans(const struct profile *profile, struct json *json)
{
    json_open_array(json, "spans");
    ARRAY_EACH(span, &profile->file_spans) {
        json_open_object(json, NULL);
        json_uint(json, "from", span->from_ns);
        json_uint(json, "to", span->to_ns);
        json_close_object(json);
    }
    json_close_array(json);
}

static bool write_profile(const struct report *report, const char *key,
                          const struct profile *profile, struct json *json)
{
    struct page_rows rows;
    bool has_sources = report->options->embeds_source && profile == report->profile;
    json_open_object(json, key);
    write_spans(profile, json);
    bool ok = page_rows_init(&rows, profile, report->options) &&
              write_tables(report, &rows, json) && page_names_write(&rows.names, json) &&
              (!has_sources || page_sources_write(&rows, json));
    json_close_object(json);
    page_rows_free(&rows);
    return ok || FAIL_NO_MEMORY(report->error);
}

static void write_options(const struct report *report, struct json *json)
{
    const struct report_options *options = report->options;
    const struct selection *selection = &options->selection;
    json_open_object(json, "options");
    json_text(json, "first_measure", measure_name(report->kind));
    json_bool(json, "native", options->native);
    json_bool(json, "collapse", options->collapse);
    json_bool(json, "at_peak", selection->at_peak);
    json_bool(json, "selects_time", selects_by_time(selection));
    json_bool(json, "selects_samples",
              selects_by_stack(selection) || selection->thread.text || selection->process.text ||
                  selection->labels.count || selection->type.text);
    json_uint(json, "summary_rows", report_rows(report, SUMMARY_ROWS));
    json_uint(json, "panel_rows", report_rows(report, PANEL_ROWS));
    json_close_object(json);
}

static bool write_stacks(const struct report *report)
{
    struct json json = {.out = report->out};
    open_element(report->out, "stacks");
    json_open_object(&json, NULL);
    write_options(report, &json);
    json_uint(&json, "tick_ns", page_tick_ns(report));
    json_uint(&json, "snapshots", profile_snapshot_count(report->profile));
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
    options.top = rows;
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

/* Where collections share entries, the scripts cannot find these. */
static bool percentiles_json(const struct report *report, struct json *json)
{
    struct gc_statistics statistics;
    bool ok = gc_statistics_build(&statistics, report->profile);
    json_seconds(json, "median_pause_seconds", statistics.median_ns);
    json_seconds(json, "percentile_99_pause_seconds", statistics.percentile_99_ns);
    gc_statistics_free(&statistics);
    return ok || FAIL_NO_MEMORY(report->error);
}

bool page_data_write(const struct report *report)
{
    static const struct view percentiles = {.name = "gc", .json = percentiles_json};
    static const struct view difference = {.name = "summary", .json = difference_json};
    size_t rows = report_rows(report, PANEL_ROWS);
    const struct profile *base = report->base;
    return write_view(report, "summary", &summary_view, NULL, report_rows(report, SUMMARY_ROWS)) &&
           (!base || write_view(report, "difference", &difference, base, rows)) &&
           write_view(report, "gc", &percentiles, NULL, rows) &&
           write_view(report, "live", &live_view, NULL, rows) &&
           write_view(report, "malloc_live", &malloc_live_view, NULL, rows) &&
           write_view(report, "types", &types_view, base, SIZE_MAX) &&
           write_view(report, "why", &why_view, base, rows) && write_stacks(report);
}
