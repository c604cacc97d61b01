/* The callgrind format, for KCachegrind and callgrind_annotate. Names are always compressed, so one
 * that starts with "(" stays a name. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/queries/call_sites.h"
#include "base/common.h"
#include "reports/common/report.h"

static const struct {
    const char *name, *description;
} events[EVENT_COUNT] = {
    [MEASURE_CPU] = {"CPU_ns", "CPU time in nanoseconds, sampled"},
    [MEASURE_WALL] = {"Wall_ns", "Wall time in nanoseconds, sampled"},
    [MEASURE_ALLOCATED] = {"Allocated_bytes", "Bytes allocated, sampled"},
    [MEASURE_LIVE] = {"Live_bytes", "Bytes live, sampled"},
    [MEASURE_COLLECTIONS] = {"Collections", "Collections triggered"},
    [MEASURE_MALLOC] = {"Malloc_bytes", "Bytes allocated through malloc, sampled"},
    [MEASURE_MALLOC_LIVE] = {"Malloc_live_bytes", "Bytes of malloc not freed, sampled"},
    [EVENT_INSTRUCTIONS] = {"Instructions", "Instructions of a language's machine"},
    [EVENT_EXECUTIONS] = {"Line_runs", "Executions of source lines"},
    [EVENT_CALL_NS] = {"Call_ns", "Wall time of counted calls in nanoseconds"},
    [EVENT_CALL_BYTES] = {"Call_bytes", "Bytes allocated by counted calls"},
};

struct output {
    FILE *out;
    const struct profile *profile;
    int order[EVENT_COUNT]; /* the events that are written */
    size_t event_count;
    double totals[EVENT_COUNT];
    struct map objects, files, functions; /* to their numbers in the output */
    bool failed;
};

static double whole(double cost)
{
    return fmax(round(cost), 0);
}

/* Viewers sort by the first event, so that is the view's own. */
static void choose_events(struct output *output, const call_sites *sites, int first)
{
    ARRAY_EACH(site, sites)
        for (int event = 0; !site->callee && event < EVENT_COUNT; event++)
            output->totals[event] += whole(site->costs[event]);
    if (output->totals[first] > 0)
        output->order[output->event_count++] = first;
    for (int event = 0; event < EVENT_COUNT; event++)
        if (event != first && output->totals[event] > 0)
            output->order[output->event_count++] = event;
    if (!output->event_count)
        output->order[output->event_count++] = first;
}

static void write_costs(const struct output *output, const double *costs)
{
    for (size_t i = 0; i < output->event_count; i++)
        fprintf(output->out, " %.0f", whole(costs[output->order[i]]));
    fputc('\n', output->out);
}

static void write_header(const struct output *output)
{
    FILE *out = output->out;
    const char *command = output->profile->command;
    fprintf(out, "# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\ncmd: %s\n",
            *command ? command : "???");
    fprintf(out, "desc: Calls: %s\npositions: line\n",
            output->profile->has_calls ? "exact, or 1 where they were not counted"
                                       : "not counted; the figures are samples");
    for (size_t i = 0; i < output->event_count; i++)
        fprintf(out, "event: %s : %s\n", events[output->order[i]].name,
                events[output->order[i]].description);
    fputs("events:", out);
    for (size_t i = 0; i < output->event_count; i++)
        fprintf(out, " %s", events[output->order[i]].name);
    fputs("\nsummary:", out);
    write_costs(output, output->totals);
}

/* The profile's text is interned, so its address identifies it. */
static void write_name(struct output *output, const char *key, struct map *numbers,
                       const char *name)
{
    uint64_t number = map_get(numbers, (uintptr_t)name);
    if (number) {
        fprintf(output->out, "%s=(%" PRIu64 ")\n", key, number);
        return;
    }
    output->failed |= !map_put(numbers, (uintptr_t)name, numbers->count + 1);
    fprintf(output->out, "%s=(%zu) %s\n", key, numbers->count,
            name[strspn(name, " ")] ? name : "???");
}

static void write_function(struct output *output, const struct function *function, bool is_callee)
{
    write_name(output, is_callee ? "cob" : "ob", &output->objects,
               output->profile->modules.items[function->module].path);
    write_name(output, is_callee ? "cfi" : "fl", &output->files, function->file);
    write_name(output, is_callee ? "cfn" : "fn", &output->functions, function->name);
}

static void write_call(struct output *output, const struct call_site *site)
{
    const struct function *callee = &output->profile->functions.items[site->callee];
    /* With calls=0, readers take the cost for the caller's own. */
    uint64_t calls = output->profile->has_calls ? site->calls : site->samples;
    write_function(output, callee, true);
    fprintf(output->out, "calls=%" PRIu64 " %" PRIu32 "\n", max_u64(calls, 1), callee->line);
}

static void write_site(struct output *output, const struct call_site *site,
                       const struct call_site *previous)
{
    const struct function *function = &output->profile->functions.items[site->line.function];
    bool begins_function = !previous || previous->line.function != site->line.function;
    bool changes_file = site->line.file != (begins_function ? function->file : previous->line.file);
    if (begins_function) {
        fputc('\n', output->out);
        write_function(output, function, false);
    }
    if (changes_file)
        write_name(output, site->line.file == function->file ? "fe" : "fi", &output->files,
                   site->line.file);
    /* callgrind_annotate stumbles over a file that has calls but no cost of its own. */
    if (site->callee && (begins_function || changes_file))
        fprintf(output->out, "%" PRIu32 " 0\n", site->line.number);
    if (site->callee)
        write_call(output, site);
    fprintf(output->out, "%" PRIu32, site->line.number);
    write_costs(output, site->costs);
}

static bool write_callgrind(const struct report *report)
{
    call_sites sites = {0};
    struct output output = {.out = report->out, .profile = report->profile};
    bool ok = call_sites_build(&sites, report->profile, report->options->native,
                               report->options->collapse);
    if (ok) {
        const struct call_site *previous = NULL;
        choose_events(&output, &sites, (int)report->kind);
        write_header(&output);
        ARRAY_EACH(site, &sites) {
            if (site->callee && !site->calls && !site->samples)
                continue;
            write_site(&output, site, previous);
            previous = site;
        }
        fputs("\ntotals:", report->out);
        write_costs(&output, output.totals);
    }
    ARRAY_FREE(&sites);
    map_free(&output.objects);
    map_free(&output.files);
    map_free(&output.functions);
    return (ok && !output.failed) || FAIL_NO_MEMORY(report->error);
}

const struct exporter callgrind_exporter = {
    .name = "callgrind", .extensions = ".callgrind callgrind.out", .write = write_callgrind};
