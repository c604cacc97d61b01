#include "reports/views/summary_view.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/memory/live.h"
#include "analysis/model/measures.h"
#include "analysis/queries/site_costs.h"
#include "analysis/queries/wall_threads.h"
#include "base/common.h"
#include "base/text.h"
#include "base/units.h"
#include "reports/common/json_profile.h"
#include "reports/views/memory_totals.h"

enum {
    WIDTH = 80,
    LINES = 24,
    FIXED_LINES = 8, /* all but the totals, the sites and the notes */
    MOST_NOTE_LINES = 10,
    MOST_SITES = 4,
    FIGURE_END = 14, /* the column */
    NAME_WIDTH = 38, /* unless the names need more, or the positions leave less */
    FILE_WIDTH = 20
};

static const char *mark_of(const struct site_cost *cost)
{
    return site_is_growing(cost) ? " growing" : site_is_waiting(cost) ? " waiting" : "";
}

static const struct function *blamed_function(const struct report *report,
                                              const struct site_cost *cost)
{
    return &report->profile->functions.items[site_own_line(cost->site)->function];
}

static size_t names_width(const struct report *report, const struct site_cost *cost)
{
    const char *leaf = function_name(report->profile, cost->site.leaf->function);
    return text_width(blamed_function(report, cost)->name) +
           (cost->site.caller ? text_width(leaf) + strlen(" <- ") : 0);
}

static struct short_text line_suffix(const struct line *line)
{
    struct short_text suffix = {""};
    if (*line->file && line->number)
        snprintf(suffix.text, sizeof suffix.text, ":%" PRIu32, line->number);
    return suffix;
}

static size_t file_width(const struct line *line)
{
    return min_u64(text_width(short_file_of(line)), FILE_WIDTH);
}

static size_t rest_width(const struct site_cost *cost)
{
    const struct line *own = site_own_line(cost->site);
    return (*own->file ? 1 + file_width(own) : 0) + strlen(line_suffix(own).text) +
           strlen(mark_of(cost));
}

/* Where both do not fit, the name of the one to blame has the right of way. */
static void print_names(const struct report *report, const struct site_cost *cost, size_t width)
{
    const struct function *own = blamed_function(report, cost);
    if (cost->site.caller) {
        const char *leaf = function_name(report->profile, cost->site.leaf->function);
        width -= strlen(" <- ");
        size_t leaf_width =
            min_u64(text_width(leaf), max_u64(width / 3, excess(width, text_width(own->name))));
        text_print_fitted(report->out, leaf, leaf_width);
        fputs(" <- ", report->out);
        width -= leaf_width;
    }
    text_print_fitted(report->out, own->name, width);
}

static void print_site(const struct report *report, const struct site_cost *cost, size_t width)
{
    const struct line *own = site_own_line(cost->site);
    if (!rest_width(cost))
        width = min_u64(names_width(report, cost), WIDTH - FIGURE_END - 1);
    print_names(report, cost, width);
    if (*own->file) {
        fputc(' ', report->out);
        text_print_fitted(report->out, short_file_of(own), file_width(own));
    }
    fprintf(report->out, "%s%s\n", line_suffix(own).text, mark_of(cost));
}

static size_t room_for_names(const site_costs *sites)
{
    size_t rest = 0;
    ARRAY_EACH(cost, sites)
        rest = max_u64(rest, rest_width(cost));
    return WIDTH - FIGURE_END - 1 - rest;
}

/* One whole name reads better than two cut ones, unless only the callee tells two rows apart. */
static void drop_long_callees(const struct report *report, site_costs *sites)
{
    size_t room = room_for_names(sites);
    ARRAY_EACH(cost, sites) {
        if (!rest_width(cost) || names_width(report, cost) <= room)
            continue;
        size_t rows = 0;
        ARRAY_EACH(other, sites)
            rows += blamed_function(report, other) == blamed_function(report, cost);
        if (rows == 1)
            cost->site = (struct site){site_own_line(cost->site), NULL};
    }
}

static size_t choose_names_width(const struct report *report, const site_costs *sites)
{
    size_t wanted = NAME_WIDTH;
    ARRAY_EACH(cost, sites)
        wanted = max_u64(wanted, rest_width(cost) ? names_width(report, cost) : 0);
    return min_u64(wanted, room_for_names(sites));
}

/* Leaves in `total` the time of the threads that work, which the sites are shares of. */
static bool print_wall_heading(const struct report *report, const char *title, double *total)
{
    struct wall_threads threads;
    bool ok = wall_threads_build(&threads, report->profile);
    if (ok)
        fprintf(report->out, "%-9s %s\n", title, wall_threads_phrase(&threads).text);
    *total = threads.working.total;
    wall_threads_free(&threads);
    return ok;
}

static bool print_sites(const struct report *report, const char *title, enum measure_kind kind,
                        size_t most)
{
    site_costs sites = {0};
    bool ok = site_costs_build(&sites, report->profile, kind, report->options->native);
    const struct measure *measure = &report->profile->measures[kind];
    double total = measure->total - measure_compiling(report->profile, measure);
    if (kind == MEASURE_WALL && total > 0) {
        ok = ok && print_wall_heading(report, title, &total);
        title = "";
    }
    sites.count = ok && total > 0 ? min_u64(sites.count, most) : 0;
    drop_long_callees(report, &sites);
    size_t width = choose_names_width(report, &sites);
    ARRAY_EACH(cost, &sites) {
        double percent = 100 * cost->value / total;
        struct short_text figure = format_bytes(cost->value);
        if (!measure_is_live(kind))
            snprintf(figure.text, sizeof figure.text, percent < 1 ? "<1%%" : "%.0f%%", percent);
        fprintf(report->out, "%s%*s ", title, FIGURE_END - (int)strlen(title), figure.text);
        print_site(report, cost, width);
        title = "";
    }
    ARRAY_FREE(&sites);
    return ok;
}

static void print_headline(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct ending *ending = &profile->ending;
    char status[48] = "", facts[128];
    if (ending->has_status)
        snprintf(status, sizeof status, ", %s %" PRIu64, ending->signal ? "signal" : "exit",
                 ending->signal ? ending->signal : ending->exit_status);
    uint64_t samples = report_measure(report)->samples;
    int length = snprintf(facts, sizeof facts, "   %s%s, %" PRIu64 " sample%s",
                          format_duration((double)profile->duration_ns).text, status, samples,
                          samples == 1 ? "" : "s");
    text_print_fitted(report->out, profile->command,
                      min_u64(text_width(profile->command), excess(WIDTH, (uint64_t)length)));
    fprintf(report->out, "%s\n\n", facts);
}

/* Returns how many lines it takes; with no stream it only counts them. */
static size_t print_wrapped(FILE *out, const char *text)
{
    size_t lines = 0;
    for (const char *prefix = "Note: "; *text; prefix = "      ", lines++) {
        size_t length = strnlen(text, WIDTH - strlen(prefix) + 1);
        size_t end = length;
        if (length > WIDTH - strlen(prefix))
            for (end = --length; end > 0 && text[end] != ' ';)
                end--;
        for (end = end ? end : length; (text[end] & 0xc0) == 0x80;)
            end--;
        if (out)
            fprintf(out, "%s%.*s\n", prefix, (int)end, text);
        text += end + (text[end] == ' ');
    }
    return lines;
}

static size_t count_fitting_notes(const struct profile *profile, size_t *lines)
{
    size_t notes = 0;
    for (*lines = 0; notes < profile->warnings.count; notes++) {
        size_t more = print_wrapped(NULL, profile->warnings.items[notes]);
        if (*lines + more > MOST_NOTE_LINES)
            break;
        *lines += more;
    }
    return notes;
}

static void print_notes(const struct report *report, size_t notes)
{
    const struct profile *profile = report->profile;
    fputs(profile->warnings.count ? "\n" : "", report->out);
    for (size_t i = 0; i < notes; i++)
        print_wrapped(report->out, profile->warnings.items[i]);
    if (notes < profile->warnings.count)
        fprintf(report->out, "Note: %zu more, which every other view prints.\n",
                profile->warnings.count - notes);
}

/* As rt-record --snapshot writes it for a process that is not being recorded. */
static bool is_only_snapshot(const struct profile *profile)
{
    return !profile->settings.hz && !profile->settings.alloc_interval && !profile->settings.wall &&
           live_latest_snapshot_bytes(profile);
}

static void print_useful_views(FILE *out, const struct profile *profile)
{
    const struct settings *settings = &profile->settings;
    const char *time = settings->wall ? "wall | cpu" : settings->hz ? "cpu" : "gcprof";
    if (!is_only_snapshot(profile))
        fprintf(out, "%s | alloc | live | ", time);
    fputs(live_latest_snapshot_bytes(profile) ? "gc | why | types" : "gc", out);
}

static bool print_next(const struct report *report)
{
    const path_list *files = &report->options->files;
    char *file = files->count == 1 ? text_clean(files->items[0], strlen(files->items[0])) : NULL;
    if (files->count == 1 && !file)
        return FAIL_NO_MEMORY(report->error);
    bool is_plain = file && strlen(file) <= 40 && !strpbrk(file, " '\"\\$`*?;&|<>()");
    const char *name = is_plain ? file : "FILE";
    fputs("\nNext: rt-report ", report->out);
    print_useful_views(report->out, report->profile);
    fprintf(report->out, " %s\n      rt-report -o report.html %s\n", name, name);
    free(file);
    return true;
}

static bool summary_text(const struct report *report)
{
    static const struct {
        const char *title;
        enum measure_kind kind;
    } sections[] = {
        {"Time", MEASURE_CPU},  {"Wall", MEASURE_WALL},      {"Allocates", MEASURE_ALLOCATED},
        {"Live", MEASURE_LIVE}, {"Mallocs", MEASURE_MALLOC}, {"Unfreed", MEASURE_MALLOC_LIVE}};
    const struct profile *profile = report->profile;
    size_t note_lines, notes = count_fitting_notes(profile, &note_lines), section_count = 0;
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        section_count += profile->measures[sections[i].kind].samples > 0;
    size_t wall_lines = profile->measures[MEASURE_WALL].samples > 0;
    print_headline(report);
    size_t used_lines = FIXED_LINES + wall_lines + note_lines + memory_totals_print(report);
    size_t room = max_u64(excess(LINES, used_lines) / max_u64(section_count, 1), 1);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (!print_sites(report, sections[i].title, sections[i].kind,
                         report_rows(report, min_u64(room, MOST_SITES))))
            return FAIL_NO_MEMORY(report->error);
    if (!section_count)
        fputs(is_only_snapshot(profile) ? "Only a snapshot was taken.\n" : "No samples recorded.\n",
              report->out);
    print_notes(report, notes);
    return print_next(report);
}

static void write_site(const struct profile *profile, const struct site_cost *cost,
                       struct json *json)
{
    json_open_object(json, NULL);
    json_function(json, profile, cost->site.leaf->function);
    json_whole(json, "self", cost->value);
    json_bool(json, "growing", site_is_growing(cost));
    json_bool(json, "waiting", site_is_waiting(cost));
    if (cost->site.caller) {
        json_open_object(json, "caller");
        json_function(json, profile, cost->site.caller->function);
        json_close_object(json);
    }
    json_close_object(json);
}

static bool write_wall_threads(const struct profile *profile, struct json *json)
{
    struct wall_threads threads;
    bool ok = wall_threads_build(&threads, profile);
    if (ok && threads.count) {
        json_open_object(json, "wall_threads");
        json_uint(json, "count", threads.count);
        json_uint(json, "idle_count", threads.idle_count);
        json_number(json, "running_seconds", threads.running_ns / 1e9);
        json_number(json, "waiting_seconds", threads.waiting_ns / 1e9);
        json_number(json, "idle_seconds", threads.idle.total / 1e9);
        json_close_object(json);
    }
    wall_threads_free(&threads);
    return ok;
}

static bool summary_json(const struct report *report, struct json *json)
{
    bool ok = write_wall_threads(report->profile, json);
    json_bool(json, "filtered", report->profile->is_filtered);
    json_bool(json, "growing", live_is_growing(report->profile, MEASURE_LIVE));
    memory_totals_json(report->profile, json);
    json_open_object(json, "sites");
    for (int kind = 0; ok && kind < MEASURE_COUNT; kind++) {
        site_costs sites = {0};
        ok = site_costs_build(&sites, report->profile, kind, report->options->native);
        json_open_array(json, measure_name(kind));
        for (size_t i = 0; i < min_u64(sites.count, report_rows(report, MOST_SITES)); i++)
            write_site(report->profile, &sites.items[i], json);
        json_close_array(json);
        ARRAY_FREE(&sites);
    }
    json_close_object(json);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct view summary_view = {.name = "summary",
                                  .help = "the first screen (default)",
                                  .shows_warnings = true,
                                  .text = summary_text,
                                  .json = summary_json};
