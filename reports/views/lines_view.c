/* Source annotated with sampled time and bytes, and with exact counts where there are any. */
#include <inttypes.h>

#include "base/common.h"
#include "base/units.h"
#include "reports/common/source_file.h"
#include "reports/common/table.h"
#include "reports/views/line_listing.h"

enum {
    USUAL_LINES = 40,
    CONTEXT_LINES = 2
};

static const char *const figure_titles[FIGURE_COUNT] = {
    "runs", "instructions", "self", "cpu", "wall", "allocated", "live", "malloc", "unfreed"};

/* `cost` is NULL for a line that is only context. */
static void add_figures(struct table *table, const struct listing *listing,
                        const struct line_cost *cost)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double value = cost ? figure_of(cost, figure) : 0;
        if (listing->largest[figure] == 0)
            continue;
        if (!cost || value == 0)
            table_add(table, "%s", "");
        else if (figure <= FIGURE_INSTRUCTIONS)
            table_add(table, "%" PRIu64,
                      figure == FIGURE_EXECUTIONS ? cost->executions : cost->instructions);
        else
            table_add(table, "%s",
                      (figure <= FIGURE_WALL ? format_duration : format_bytes)(value).text);
    }
}

static void add_context(struct table *table, const struct listing *listing,
                        const struct source_file *source, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end && source_file_line(source, number); number++) {
        add_figures(table, listing, NULL);
        table_add(table, "%" PRIu64, number);
        table_add(table, "%s", source_file_line(source, number));
    }
}

/* The lines between two that have costs; `previous` is 0 before the first. */
static void add_gap(struct table *table, const struct listing *listing,
                    const struct source_file *source, uint64_t previous, uint64_t next)
{
    uint64_t resume = max_u64(excess(next, CONTEXT_LINES), previous + 1);
    uint64_t pause = previous + 1 + CONTEXT_LINES;
    if (previous && pause + 1 >= resume) {
        resume = previous + 1;
    } else if (previous && source->lines.count) {
        add_context(table, listing, source, previous + 1, pause);
        add_figures(table, listing, NULL);
        table_add(table, "...");
        table_add(table, "%s", "");
    }
    add_context(table, listing, source, resume, next);
}

static bool print_lines(const struct listing *listing, const struct listed_file *file,
                        const struct source_file *source)
{
    struct column columns[FIGURE_COUNT + 2];
    struct table table = {.columns = columns};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (listing->largest[figure] > 0)
            columns[table.column_count++] = (struct column){figure_titles[figure], false};
    columns[table.column_count++] = (struct column){"line", false};
    columns[table.column_count++] = (struct column){"", true};
    uint64_t previous = 0;
    for (size_t i = file->first; i < file->first + file->count; i++) {
        const struct line_cost *cost = &listing->costs.items[i];
        const char *text = source_file_line(source, cost->number);
        add_gap(&table, listing, source, previous, cost->number);
        add_figures(&table, listing, cost);
        table_add(&table, "%" PRIu32, cost->number);
        table_add(&table, text ? "%s" : "in %s",
                  text ? text : function_name(listing->report->profile, cost->function));
        previous = cost->number;
    }
    add_context(&table, listing, source, previous + 1, previous + 1 + CONTEXT_LINES);
    return table_print(&table, listing->report);
}

static bool print_file(const struct listing *listing, const struct listed_file *file)
{
    const struct report *report = listing->report;
    const char *path = listing->costs.items[file->first].file;
    struct source_file source;
    bool ok = source_file_read(&source, path, report->options->source_directory) ||
              FAIL_NO_MEMORY(report->error);
    fprintf(report->out, "%s%s%s\n", file == listing->files.items ? "" : "\n", path,
            !source.lines.count ? " (not found; see --source-dir)"
            : source.modified_unix_ns > report->profile->start_unix_ns
                ? " (newer than the profile, so lines may have moved)"
                : "");
    ok = ok && print_lines(listing, file, &source);
    source_file_free(&source);
    return ok;
}

static void print_closing(const struct listing *listing)
{
    const struct report *report = listing->report;
    if (listing->lines_left_out)
        fprintf(report->out, "\n%zu lighter lines are left out; give a PATTERN, or raise --top.\n",
                listing->lines_left_out);
    if (!listing->costs.count)
        fputs(report->options->pattern
                  ? "No function or file with line numbers matches the pattern.\n"
                  : "No sample has a line number; build with -g, or see --debug-dir.\n",
              report->out);
}

static bool lines_text(const struct report *report)
{
    struct listing listing;
    bool has_pattern = report->options->pattern != NULL;
    size_t most = report_rows(report, report->width && !has_pattern ? USUAL_LINES : SIZE_MAX);
    bool ok = listing_build(&listing, report, most, has_pattern);
    ARRAY_EACH(file, &listing.files)
        ok = ok && print_file(&listing, file);
    if (ok)
        print_closing(&listing);
    listing_free(&listing);
    return ok;
}

static void write_line(const struct profile *profile, const struct line_cost *cost,
                       const struct source_file *source, struct json *json)
{
    json_open_object(json, NULL);
    json_text(json, "file", cost->file);
    json_uint(json, "line", cost->number);
    json_text(json, "function", function_name(profile, cost->function));
    json_text(json, "source", source_file_line(source, cost->number));
    json_uint(json, "executions", cost->executions);
    json_uint(json, "instructions", cost->instructions);
    json_whole(json, "self_cpu_ns", cost->self[MEASURE_CPU]);
    json_whole(json, "cpu_ns", cost->total[MEASURE_CPU]);
    json_whole(json, "wall_ns", cost->total[MEASURE_WALL]);
    json_whole(json, "self_allocated_bytes", cost->self[MEASURE_ALLOCATED]);
    json_whole(json, "allocated_bytes", cost->total[MEASURE_ALLOCATED]);
    json_whole(json, "live_bytes", cost->total[MEASURE_LIVE]);
    if (profile->settings.malloc) {
        json_whole(json, "malloc_bytes", cost->total[MEASURE_MALLOC]);
        json_whole(json, "malloc_live_bytes", cost->total[MEASURE_MALLOC_LIVE]);
    }
    json_close_object(json);
}

static bool write_file(const struct listing *listing, const struct listed_file *file,
                       struct json *json)
{
    const struct report *report = listing->report;
    const struct line_cost *costs = &listing->costs.items[file->first];
    struct source_file source;
    bool ok = source_file_read(&source, costs->file, report->options->source_directory);
    for (size_t i = 0; ok && i < file->count; i++)
        write_line(report->profile, &costs[i], &source, json);
    source_file_free(&source);
    return ok || FAIL_NO_MEMORY(report->error);
}

static bool lines_json(const struct report *report, struct json *json)
{
    struct listing listing;
    bool ok = listing_build(&listing, report, report_rows(report, SIZE_MAX), true);
    json_open_array(json, "lines");
    ARRAY_EACH(file, &listing.files)
        ok = ok && write_file(&listing, file, json);
    json_close_array(json);
    listing_free(&listing);
    return ok;
}

const struct view lines_view = {.name = "lines",
                                .help = "time, bytes and exact counts per source line",
                                .takes_pattern = true,
                                .text = lines_text,
                                .json = lines_json};
