#include "reports/views/live_view.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/memory/live.h"
#include "base/common.h"
#include "base/units.h"
#include "reports/common/site_names.h"
#include "reports/views/measure_views.h"

enum {
    USUAL_ROWS = 20,
    MOST_MOMENTS = 8,
    CHARTED_SITES = 10
};

static bool is_malloc(const struct report *report)
{
    return report->kind == MEASURE_MALLOC_LIVE;
}

static void print_malloc_moment(const struct report *report, const struct live_moment *moment,
                                bool names_process)
{
    fprintf(report->out, "%s the %s, at %s.\n", names_process ? "at" : "At",
            report->options->selection.at_peak ? "peak" : "end",
            format_duration((double)moment->time_ns).text);
}

static void print_moment(const struct report *report, const struct live_moment *moment,
                         bool names_process)
{
    FILE *out = report->out;
    if (names_process)
        fprintf(out,
                "Process %" PRIu32 ", %s: ", report->profile->processes.items[moment->process].pid,
                format_bytes(moment->live_bytes).text);
    if (is_malloc(report)) {
        print_malloc_moment(report, moment, names_process);
        return;
    }
    if (moment->is_in_file)
        fprintf(out, "%s collection %" PRIu64 " (%s) at %s", names_process ? "after" : "After",
                moment->number, report->options->selection.at_peak ? "the peak" : "the last",
                format_duration((double)moment->time_ns).text);
    else
        fprintf(out, "%s a collection in an earlier file", names_process ? "after" : "After");
    fprintf(out, "; %s allocated since", format_bytes(moment->allocated_since_bytes).text);
    if (moment->freed_since_bytes > 0)
        fprintf(out, ";\n%s of its survivors were freed by hand, and are left out",
                format_bytes(moment->freed_since_bytes).text);
    fputs(".\n", out);
}

static void print_heading(const struct report *report, const struct live_summary *summary)
{
    const struct measure *live = report_measure(report);
    fprintf(report->out, "%s live in %.0f %s%s", format_bytes(live->total).text, live->objects,
            is_malloc(report) ? "blocks of malloc" : "objects",
            live_is_growing(report->profile, report->kind) ? ", and growing" : "");
    if (live->variance >= 1)
        fprintf(report->out, " (+/- %s, from %" PRIu64 " sample%s)",
                format_bytes(2 * sqrt(live->variance)).text, live->samples,
                live->samples == 1 ? "" : "s");
    fputc('\n', report->out);
    for (size_t i = 0; i < min_u64(summary->moments.count, MOST_MOMENTS); i++)
        print_moment(report, &summary->moments.items[i], summary->moments.count > 1);
    if (summary->moments.count > MOST_MOMENTS)
        fprintf(report->out, "And %zu more processes; choose one with --process.\n",
                summary->moments.count - MOST_MOMENTS);
    if (is_malloc(report) && !report->options->selection.at_peak)
        fprintf(report->out, "The peak was %s; see --at peak.\n",
                format_bytes(malloc_peak_bytes(report->profile)).text);
    fputc('\n', report->out);
}

static bool print_sites(const struct report *report, const struct live_summary *summary)
{
    static const struct column columns[] = {
        {"live", false},   {"objects", false}, {"survives", false}, {"age", false},
        {"growth", false}, {"site", true},     {"at", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t most = report_rows(report, report->width ? USUAL_ROWS : SIZE_MAX);
    for (size_t i = 0; i < min_u64(summary->sites.count, most); i++) {
        const struct live_site *site = &summary->sites.items[i];
        if (!site->samples)
            break;
        table_add(&table, "%s", format_bytes(site->bytes).text);
        table_add(&table, "%.0f", site->objects);
        table_add(&table, "%.1f%%", 100 * site->bytes / site->allocated_bytes);
        if (is_malloc(report))
            table_add(&table, "%s", format_duration(site->age * NS_PER_MS).text);
        else
            table_add(&table, "%.1f", site->age);
        if (site->growth > 0)
            table_add(&table, "+%s/s", format_bytes(site->growth).text);
        else
            table_add(&table, "%s", "");
        table_add_site(&table, report->profile, site->stack);
        table_add_site_position(&table, report->profile, site->stack);
    }
    return table_print(&table, report);
}

static bool print_summary(const struct report *report, const struct live_summary *summary)
{
    const struct report_options *options = report->options;
    if (!report->profile->settings.alloc_interval) {
        fputs("Allocations were not sampled; record without --alloc-interval 0.\n", report->out);
        return true;
    }
    if (!summary->moments.count && is_malloc(report)) {
        fputs("No block of malloc was sampled.\n", report->out);
        return true;
    }
    if (!summary->moments.count) {
        fputs("No collection was recorded, so nothing is known to be live; "
              "record with --collect-at-exit.\n",
              report->out);
        return true;
    }
    print_heading(report, summary);
    if (!report_measure(report)->samples)
        return true;
    /* These ask about stacks rather than sites. */
    if (options->tree || options->group_by || options->native)
        return measure_view_text(report);
    return print_sites(report, summary);
}

static bool live_text(const struct report *report)
{
    struct live_summary summary;
    bool ok = live_summarise(report->profile, report->kind, &summary)
                  ? print_summary(report, &summary)
                  : FAIL_NO_MEMORY(report->error);
    live_summary_free(&summary);
    return ok;
}

static void write_bytes_series(struct json *json, const struct history *history,
                               const double *bytes)
{
    json_open_array(json, "live_bytes");
    for (size_t i = 0; i < history->times_ns.count; i++)
        json_whole(json, NULL, bytes[i] * history->scales[i]);
    json_close_array(json);
}

static void write_history(const struct report *report, const struct live_summary *summary,
                          const struct history *history, struct json *json)
{
    double totals[HISTORY_POINTS] = {0};
    history_totals(history, totals);
    json_open_object(json, "history");
    json_open_array(json, "seconds");
    ARRAY_EACH(time_ns, &history->times_ns)
        json_seconds(json, NULL, *time_ns);
    json_close_array(json);
    write_bytes_series(json, history, totals);
    json_open_array(json, "sites");
    for (size_t i = 0; i < min_u64(summary->sites.count, CHARTED_SITES); i++) {
        const struct live_site *site = &summary->sites.items[i];
        const double *bytes = history_of_site(history, site->number);
        if (!bytes || !site->samples)
            continue;
        json_open_object(json, NULL);
        json_site(json, report->profile, site->stack);
        json_bool(json, "growing", site->growth > 0);
        write_bytes_series(json, history, bytes);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void write_moment(const struct report *report, const struct live_summary *summary,
                         const struct live_moment *moment, struct json *json)
{
    json_open_object(json, NULL);
    json_uint(json, "pid", report->profile->processes.items[moment->process].pid);
    json_whole(json, "collection",
               moment->is_in_file && !is_malloc(report) ? (double)moment->number : NAN);
    json_number(json, "seconds", moment->is_in_file ? (double)moment->time_ns / 1e9 : NAN);
    json_whole(json, "live_bytes", moment->live_bytes);
    json_whole(json, "allocated_since_bytes", moment->allocated_since_bytes);
    json_whole(json, "freed_since_bytes", moment->freed_since_bytes);
    write_history(report, summary, moment->history, json);
    json_close_object(json);
}

static void write_site(const struct report *report, const struct live_site *site, struct json *json)
{
    json_open_object(json, NULL);
    json_site(json, report->profile, site->stack);
    json_whole(json, "live_bytes", site->bytes);
    json_whole(json, "error_bytes", 2 * sqrt(site->variance));
    json_whole(json, "live_objects", site->objects);
    json_uint(json, "samples", site->samples);
    json_whole(json, "allocated_bytes", site->allocated_bytes);
    json_number(json, "survival_share", site->bytes / site->allocated_bytes);
    double age = site->samples ? site->age : NAN;
    json_number(json, is_malloc(report) ? "age_seconds" : "age_collections",
                is_malloc(report) ? age / 1000 : age);
    json_bool(json, "growing", site->growth > 0);
    json_whole(json, "growth_bytes_per_second", site->growth);
    json_close_object(json);
}

static void write_summary(const struct report *report, const struct live_summary *summary,
                          struct json *json)
{
    json_text(json, "at", report->options->selection.at_peak ? "peak" : "end");
    json_whole(json, "live_objects", report_measure(report)->objects);
    json_bool(json, "growing", live_is_growing(report->profile, report->kind));
    json_open_array(json, "described");
    ARRAY_EACH(moment, &summary->moments)
        write_moment(report, summary, moment, json);
    json_close_array(json);
    json_open_array(json, "sites");
    for (size_t i = 0; i < summary->sites.count && i < report_rows(report, SIZE_MAX); i++)
        write_site(report, &summary->sites.items[i], json);
    json_close_array(json);
}

static bool live_json(const struct report *report, struct json *json)
{
    struct live_summary summary;
    bool ok = live_summarise(report->profile, report->kind, &summary);
    if (ok)
        write_summary(report, &summary, json);
    live_summary_free(&summary);
    return ok ? measure_view_json(report, json) : FAIL_NO_MEMORY(report->error);
}

const struct view live_view = {.name = "live",
                               .help = "who allocated what is still alive, and what grows",
                               .has_measure = true,
                               .kind = MEASURE_LIVE,
                               .text = live_text,
                               .json = live_json};

const struct view malloc_live_view = {.name = "malloc_live",
                                      .has_measure = true,
                                      .kind = MEASURE_MALLOC_LIVE,
                                      .text = live_text,
                                      .json = live_json};
