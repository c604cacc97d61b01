/* What collections cost, how the heap went, and who caused the work. */

#include <inttypes.h>
#include <math.h>

#include "analysis/memory/gc_statistics.h"
#include "base/common.h"
#include "base/units.h"
#include "reports/common/gc_warning.h"
#include "reports/common/site_names.h"
#include "reports/views/gc_json.h"

enum {
    USUAL_COLLECTIONS = 10,
    USUAL_SITES = 10,
    WARNING_FRAMES = 8
};

static struct short_text duration(uint64_t ns)
{
    return format_duration((double)ns);
}

static struct short_text known_bytes(double bytes)
{
    return isnan(bytes) ? (struct short_text){"-"} : format_bytes(bytes);
}

static double percent_of(double part, uint64_t whole)
{
    return 100 * part / (double)max_u64(whole, 1);
}

static bool has_several_processes(const struct profile *profile)
{
    const struct process *processes = profile->processes.items;
    ARRAY_EACH(collection, &profile->collections)
        if (processes[collection->process].pid !=
            processes[profile->collections.items[0].process].pid)
            return true;
    return false;
}

static void print_pauses(const struct report *report, const struct gc_statistics *statistics)
{
    const struct profile *profile = report->profile;
    uint64_t whole_ns = profile_collecting_ns(profile);
    fprintf(report->out, "%zu collection%s, %s paused (%.0f%% of %s%s)\n\n",
            profile->collections.count, profile->collections.count == 1 ? "" : "s",
            duration(statistics->pause_ns).text, percent_of((double)statistics->pause_ns, whole_ns),
            duration(whole_ns).text,
            whole_ns > profile->selected_ns && has_several_processes(profile)
                ? ", summed over processes"
                : "");
    fprintf(report->out, "Pauses    median %s, 90%% %s, 99%% %s, longest %s\nPhases   ",
            duration(statistics->median_ns).text, duration(statistics->percentile_90_ns).text,
            duration(statistics->percentile_99_ns).text, duration(statistics->longest_ns).text);
    for (int phase = 0; phase < GC_PHASE_COUNT; phase++)
        fprintf(report->out, " %s %.0f%%%s", gc_phase_names[phase],
                percent_of((double)statistics->phase_ns[phase], statistics->pause_ns),
                phase + 1 < GC_PHASE_COUNT ? "," : "\n");
}

/* A process may be gone by the time its last collections are read. */
static void print_resident(const struct report *report)
{
    const struct profile *profile = report->profile;
    size_t count = profile->collections.count;
    while (count && !profile->collections.items[count - 1].resident_bytes)
        count--;
    if (!count)
        return;
    const struct collection *collection = &profile->collections.items[count - 1];
    struct gc_memory memory = gc_memory_after(profile, count - 1);
    fprintf(report->out, "Resident  %s after collection %" PRIu64,
            format_bytes(memory.resident_bytes).text, collection->number);
    if (has_several_processes(profile))
        fprintf(report->out, " of process %" PRIu32,
                profile->processes.items[collection->process].pid);
    fprintf(report->out, ":\n          %s %s, %s free inside the heap, %s outside the collector\n",
            format_bytes(memory.resident_live_bytes).text,
            isnan(memory.live_bytes) ? "in blocks in use" : "live",
            format_bytes(memory.resident_free_bytes).text,
            format_bytes(memory.resident_outside_bytes).text);
}

static void add_collection(struct table *table, const struct profile *profile, size_t index,
                           bool names_process)
{
    const struct collection *collection = &profile->collections.items[index];
    const struct gc_cause *cause = &gc_account_of(profile)->causes.items[index];
    struct gc_memory memory = gc_memory_after(profile, index);
    if (names_process)
        table_add(table, "%" PRIu32, profile->processes.items[collection->process].pid);
    table_add(table, "%" PRIu64, collection->number);
    table_add(table, "%s", duration(collection->time_ns).text);
    table_add(table, "%s", duration(collection->pause_ns).text);
    table_add(table, "%s", format_bytes(memory.heap_bytes).text);
    table_add(table, "%s", known_bytes(memory.live_bytes).text);
    table_add(table, isnan(memory.reclaimed_share) ? "-" : "%.0f%%", 100 * memory.reclaimed_share);
    if (cause->stack)
        table_add_site(table, profile, cause->stack);
    else
        table_add(table, "-");
    table_add_site(table, profile, collection->stack);
}

/* Evenly spaced ones, and always the last. */
static bool print_collections(const struct report *report)
{
    static const struct column columns[] = {
        {"pid", false},   {"gc", false},   {"at", false},        {"pause", false},
        {"heap", false},  {"live", false}, {"reclaimed", false}, {"allocated most", true},
        {"trigger", true}};
    bool names_process = has_several_processes(report->profile);
    struct table table = {.columns = columns + !names_process,
                          .column_count = COUNT_OF(columns) - !names_process};
    size_t count = report->profile->collections.count;
    size_t rows = min_u64(count, report_rows(report, USUAL_COLLECTIONS));
    for (size_t row = 1; row <= rows; row++)
        add_collection(&table, report->profile, row * count / rows - 1, names_process);
    if (rows < count)
        fprintf(report->out, "\nOver time (%zu of %zu; --top shows more)\n", rows, count);
    else
        fputs("\nOver time\n", report->out);
    return table_print(&table, report);
}

static bool print_blame(const struct report *report, const struct gc_statistics *statistics)
{
    static const struct column columns[] = {
        {"pause", false},     {"%", false},   {"allocated", false}, {"collections", false},
        {"triggered", false}, {"site", true}, {"at", true}};
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    size_t rows = min_u64(statistics->blames.count, report_rows(report, USUAL_SITES));
    for (size_t i = 0; i < rows; i++) {
        const struct gc_blame *blame = &statistics->blames.items[i];
        table_add(&table, "%s", format_duration(blame->pause_ns).text);
        table_add(&table, "%.0f", percent_of(blame->pause_ns, statistics->pause_ns));
        table_add(&table, "%s", format_bytes(blame->bytes).text);
        table_add(&table, "%.1f", blame->collections);
        table_add(&table, "%" PRIu64, blame->triggered);
        table_add_site(&table, report->profile, blame->stack);
        table_add_site_position(&table, report->profile, blame->stack);
    }
    fputs("\nBlame, by bytes allocated since the previous collection\n", report->out);
    bool ok = table_print(&table, report);
    uint64_t unexplained = gc_account_of(report->profile)->unexplained_collections;
    if (unexplained)
        fprintf(report->out, "No allocation was sampled before %" PRIu64 " of the collections.\n",
                unexplained);
    return ok;
}

static void print_stack(const struct report *report, const frame_list *frames)
{
    for (size_t i = 0; i < min_u64(frames->count, WARNING_FRAMES); i++) {
        const struct line *line = frames->items[frames->count - 1 - i];
        fprintf(report->out, "    %s", function_name(report->profile, line->function));
        if (*line->file)
            fprintf(report->out, "  %s", position_phrase(line).text);
        fputc('\n', report->out);
    }
    if (frames->count > WARNING_FRAMES)
        fputs("    ...\n", report->out);
}

static bool print_warnings(const struct report *report)
{
    frame_list frames = {0};
    bool ok = true;
    ARRAY_EACH(warning, &gc_account_of(report->profile)->warnings) {
        fprintf(report->out, "\nThe collector warned %" PRIu64 " time%s: %s\n", warning->count,
                warning->count == 1 ? "" : "s", gc_warning_phrase(warning).text);
        ok = ok && stack_frames(report->profile, report->style, warning->stack, &frames);
        if (ok)
            print_stack(report, &frames);
    }
    ARRAY_FREE(&frames);
    return ok || FAIL_NO_MEMORY(report->error);
}

static bool gc_text(const struct report *report)
{
    if (!report->profile->collections.count) {
        fputs("No collections recorded.\n", report->out);
        return print_warnings(report);
    }
    struct gc_statistics statistics;
    bool ok = gc_statistics_build(&statistics, report->profile) || FAIL_NO_MEMORY(report->error);
    if (ok) {
        print_pauses(report, &statistics);
        print_resident(report);
    }
    ok = ok && print_collections(report) && print_blame(report, &statistics) &&
         print_warnings(report);
    gc_statistics_free(&statistics);
    return ok;
}

const struct view gc_view = {.name = "gc",
                             .help = "pauses, phases, heap size over time, and who caused the work",
                             .has_measure = true,
                             .kind = MEASURE_COLLECTIONS,
                             .text = gc_text,
                             .json = gc_view_json};
