/* The timeline view: what each thread did, in order. */
#include "base/common.h"
#include "base/units.h"
#include "reports/common/json_profile.h"
#include "reports/common/table.h"
#include "reports/common/timeline.h"

enum {
    USUAL_ROWS = 30 /* for each thread */
};

static const char *state_of(const struct context *context)
{
    return context_is_blocked(context) ? "blocked" : "running";
}

/* Leaf first, since a narrow terminal cuts the end. The caller frees it. */
static char *describe(const struct report *report, const struct stretch *stretch)
{
    const struct profile *profile = report->profile;
    const struct context *context = &profile->contexts.items[stretch->context];
    frame_list frames = {0};
    char *text = NULL;
    size_t size;
    FILE *out = stack_frames(profile, report->style, stretch->stack, &frames)
                    ? open_memstream(&text, &size)
                    : NULL;
    for (uint32_t i = 0; out && i < context->label_count; i++)
        fprintf(out, "{%s=%s} ", context->labels[i].key, context->labels[i].value);
    for (size_t i = frames.count; out && i > 0; i--)
        fprintf(out, "%s%s", function_name(profile, frames.items[i - 1]->function),
                i > 1 ? " <- " : "");
    if (out)
        fclose(out);
    ARRAY_FREE(&frames);
    return text;
}

static bool print_thread(const struct report *report, const struct stretch *stretches, size_t count)
{
    static const struct column columns[] = {
        {"seconds", false}, {"length", false}, {"state", true}, {"stack", true}};
    const struct profile *profile = report->profile;
    const struct profile_thread *thread = &profile->threads.items[stretches->thread];
    size_t shown = min_u64(count, report_rows(report, report->width ? USUAL_ROWS : SIZE_MAX));
    struct table table = {.columns = columns, .column_count = COUNT_OF(columns)};
    for (const struct stretch *stretch = stretches; stretch < stretches + shown; stretch++) {
        char *stack = describe(report, stretch);
        table_add(&table, "%.4f", (double)stretch->start_ns / 1e9);
        table_add(&table, "%s", format_duration(stretch->weight_ns).text);
        table_add(&table, "%s", state_of(&profile->contexts.items[stretch->context]));
        table_add(&table, "%s", stack ? stack : "");
        table.failed |= !stack;
        free(stack);
    }
    fprintf(report->out, "Thread %s (%u) of process %u\n", thread->name, thread->tid,
            profile->processes.items[thread->process].pid);
    if (!table_print(&table, report))
        return false;
    if (shown < count)
        fprintf(report->out, "... and %zu more; see --top, --from and --to\n", count - shown);
    return true;
}

/* How many stretches from `first` on belong to its thread. */
static size_t count_of_thread(const stretch_list *stretches, size_t first)
{
    size_t end;
    PARTITION_POINT(end, stretches->count,
                    stretches->items[end].thread <= stretches->items[first].thread);
    return end - first;
}

static bool timeline_text(const struct report *report)
{
    stretch_list stretches = {0};
    bool ok = timeline_build(report, &stretches) || FAIL_NO_MEMORY(report->error);
    if (ok && !stretches.count)
        fputs("No samples recorded.\n", report->out);
    for (size_t first = 0, count; ok && first < stretches.count; first += count) {
        count = count_of_thread(&stretches, first);
        fputs(first ? "\n" : "", report->out);
        ok = print_thread(report, &stretches.items[first], count);
    }
    ARRAY_FREE(&stretches);
    return ok;
}

static bool write_stretch(const struct report *report, const struct stretch *stretch,
                          struct json *json)
{
    const struct profile *profile = report->profile;
    const struct context *context = &profile->contexts.items[stretch->context];
    json_open_object(json, NULL);
    json_uint(json, "start_ns", stretch->start_ns);
    json_uint(json, "end_ns", stretch->end_ns);
    json_whole(json, "weight_ns", stretch->weight_ns);
    json_uint(json, "samples", stretch->samples);
    json_text(json, "state", state_of(context));
    if (context->cpu >= 0)
        json_int(json, "cpu", context->cpu);
    else
        json_null(json, "cpu");
    json_labels(json, "labels", context);
    bool ok = json_stack(json, profile, report->style, stretch->stack);
    json_close_object(json);
    return ok;
}

static bool timeline_json(const struct report *report, struct json *json)
{
    const struct profile *profile = report->profile;
    stretch_list stretches = {0};
    bool ok = timeline_build(report, &stretches);
    json_open_array(json, "threads");
    for (size_t first = 0, count; ok && first < stretches.count; first += count) {
        const struct profile_thread *thread =
            &profile->threads.items[stretches.items[first].thread];
        count = count_of_thread(&stretches, first);
        json_open_object(json, NULL);
        json_text(json, "name", thread->name);
        json_uint(json, "tid", thread->tid);
        json_uint(json, "pid", profile->processes.items[thread->process].pid);
        json_open_array(json, "stretches");
        for (size_t i = 0; ok && i < min_u64(count, report_rows(report, SIZE_MAX)); i++)
            ok = write_stretch(report, &stretches.items[first + i], json);
        json_close_array(json);
        json_close_object(json);
    }
    json_close_array(json);
    ARRAY_FREE(&stretches);
    return ok || FAIL_NO_MEMORY(report->error);
}

const struct view timeline_view = {.name = "timeline",
                                   .help = "each thread's stacks in order, with their times",
                                   .needs_events = true,
                                   .text = timeline_text,
                                   .json = timeline_json};
