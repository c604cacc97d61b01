/* Source annotated with sampled time and bytes, and with exact counts where there are any. */
#include <inttypes.h>
#include <math.h>

#include "analysis/line_costs.h"
#include "base/common.h"
#include "base/units.h"
#include "tools/report/source_file.h"
#include "tools/report/table.h"

enum {
    USUAL_LINES = 40,
    CONTEXT_LINES = 2
};

/* The figures of a line, in the order of their columns. */
enum figure {
    FIGURE_EXECUTIONS,
    FIGURE_INSTRUCTIONS,
    FIGURE_SELF_CPU,
    FIGURE_CPU,
    FIGURE_WALL,
    FIGURE_ALLOCATED,
    FIGURE_LIVE,
    FIGURE_COUNT,
};

static const char *const figure_titles[FIGURE_COUNT] = {"runs", "instructions", "self", "cpu",
                                                        "wall", "allocated",    "live"};

/* A run of `listing.costs`. */
struct listed_file {
    size_t first, count;
    double weight;
    bool is_library;
};

struct listing {
    const struct report *report;
    line_costs costs;
    ARRAY(struct listed_file) files;
    double largest[FIGURE_COUNT];
    size_t lines_left_out;
};

static double figure_of(const struct line_cost *cost, int figure)
{
    const double figures[FIGURE_COUNT] = {(double)cost->executions,  (double)cost->instructions,
                                          cost->self[MEASURE_CPU],   cost->total[MEASURE_CPU],
                                          cost->total[MEASURE_WALL], cost->total[MEASURE_ALLOCATED],
                                          cost->total[MEASURE_LIVE]};
    return figures[figure];
}

/* Units differ, so a line weighs as its best standing in any column. */
static double weight_of(const struct listing *listing, const struct line_cost *cost)
{
    double weight = 0;
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (listing->largest[figure] > 0)
            weight = fmax(weight, figure_of(cost, figure) / listing->largest[figure]);
    return weight;
}

static bool is_library(const struct listing *listing, const struct line_cost *cost)
{
    return listing->report->profile->functions.items[cost->function].roles & ROLE_LIBRARY;
}

/* Unless a pattern asks for them, libraries are listed only when there is nothing else. */
static void drop_libraries(struct listing *listing)
{
    size_t kept = 0;
    ARRAY_EACH(cost, &listing->costs)
        if (!is_library(listing, cost))
            listing->costs.items[kept++] = *cost;
    listing->costs.count = kept ? kept : listing->costs.count;
}

static int compare_weights(const void *a, const void *b)
{
    return COMPARE(*(const double *)b, *(const double *)a);
}

static bool keep_heaviest(struct listing *listing, size_t most)
{
    if (listing->costs.count <= most)
        return true;
    ARRAY(double) weights = {0};
    if (!ARRAY_RESERVE(&weights, listing->costs.count))
        return false;
    ARRAY_EACH(cost, &listing->costs)
        weights.items[weights.count++] = weight_of(listing, cost);
    ARRAY_SORT(&weights, compare_weights);
    double least = weights.items[most - 1];
    size_t heavier, kept = 0;
    PARTITION_POINT(heavier, most, weights.items[heavier] > least);
    ARRAY_FREE(&weights);
    size_t ties = most - heavier;
    ARRAY_EACH(cost, &listing->costs) {
        double weight = weight_of(listing, cost);
        if (weight < least || (weight == least && !ties))
            continue;
        ties -= weight == least;
        listing->costs.items[kept++] = *cost;
    }
    listing->lines_left_out = listing->costs.count - kept;
    listing->costs.count = kept;
    return true;
}

static int compare_files(const void *a, const void *b)
{
    const struct listed_file *one = a, *other = b;
    if (one->is_library != other->is_library)
        return COMPARE(one->is_library, other->is_library);
    return one->weight != other->weight ? COMPARE(other->weight, one->weight)
                                        : COMPARE(one->first, other->first);
}

static bool group_by_file(struct listing *listing)
{
    const struct line_cost *costs = listing->costs.items;
    for (size_t i = 0; i < listing->costs.count; i++) {
        if ((i == 0 || costs[i].file != costs[i - 1].file) &&
            !ARRAY_PUSH(&listing->files,
                        (struct listed_file){i, 0, 0, is_library(listing, costs + i)}))
            return false;
        struct listed_file *file = &listing->files.items[listing->files.count - 1];
        file->count++;
        file->weight += weight_of(listing, &costs[i]);
    }
    ARRAY_SORT(&listing->files, compare_files);
    return true;
}

static bool listing_build(struct listing *listing, const struct report *report, size_t most,
                          bool with_libraries)
{
    struct pattern pattern = {0};
    *listing = (struct listing){.report = report};
    if (!pattern_compile(&pattern, report->options->pattern, report->error))
        return false;
    bool ok = line_costs_build(&listing->costs, report->profile, &pattern, report->options->native);
    pattern_free(&pattern);
    if (!with_libraries)
        drop_libraries(listing);
    ARRAY_EACH(cost, &listing->costs)
        for (int figure = 0; figure < FIGURE_COUNT; figure++)
            listing->largest[figure] = fmax(listing->largest[figure], figure_of(cost, figure));
    return (ok && keep_heaviest(listing, most) && group_by_file(listing)) ||
           FAIL_NO_MEMORY(report->error);
}

static void listing_free(struct listing *listing)
{
    ARRAY_FREE(&listing->costs);
    ARRAY_FREE(&listing->files);
}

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
