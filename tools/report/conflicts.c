#include "tools/report/conflicts.h"

#include <string.h>

#include "analysis/model/measures.h"
#include "analysis/model/selection.h"
#include "base/common.h"
#include "reports/views/measure_views.h"
#include "reports/views/summary_view.h"

static bool is_format(const struct report_options *options, const char *name)
{
    return strcmp(options->exporter->name, name) == 0;
}

static bool is_view(const struct report_options *options, const char *name)
{
    return strcmp(options->view->name, name) == 0;
}

bool writes_table(const struct report_options *options)
{
    return is_format(options, "text") || is_format(options, "json");
}

static bool is_view_of_calls(const struct report_options *options)
{
    return is_view(options, "calls") || is_view(options, "memo");
}

static bool is_xhprof(const struct report_options *options)
{
    return is_format(options, "xhprof") || is_format(options, "xhprof-php");
}

bool writes_only_calls(const struct report_options *options)
{
    return is_xhprof(options) || (is_view_of_calls(options) && writes_table(options));
}

bool filters_miss_calls(const struct report_options *options)
{
    const struct selection *selection = &options->selection;
    bool has_columns = writes_table(options) && is_measure_view(options->view) &&
                       !measure_is_bytes(options->view->kind) && !options->tree &&
                       !options->callers.text && !options->base;
    bool by_sample = selects_by_stack(selection) || selection->labels.count;
    if (is_format(options, "chrome"))
        return by_sample;
    return (has_columns || is_format(options, "callgrind")) &&
           (by_sample || selects_by_time(selection));
}

static bool refuse_heap_conflicts(const struct report_options *options, struct error *error)
{
    const struct selection *selection = &options->selection;
    const struct view *view = options->view;
    bool is_table = writes_table(options), is_why = is_view(options, "why");
    if (view->compares_snapshots && !is_table && !is_format(options, "html"))
        return FAIL(error,
                    "%s is for the text, json and html formats; the live view exports stacks",
                    view->name);
    if (is_why && is_table && (selection->thread.text || selection->labels.count))
        return FAIL(error, "a heap snapshot knows no threads or labels of objects; drop --thread "
                           "and --label, or filter the live view");
    if (is_why && is_table && options->base && (options->pattern || selects_by_stack(selection)))
        return FAIL(error, "why --base compares all objects, of which few have a stack; narrow it "
                           "with --type, or use live --base");
    if (view->compares_snapshots && is_table && options->group_by)
        return FAIL(error, "%s has its own rows; drop --by", view->name);
    if (selection->type.text && !view->compares_snapshots &&
        (options->malloc || (!is_view(options, "alloc") && !is_view(options, "live"))))
        return FAIL(error, "--type is for the collector's objects in the alloc, live, types and "
                           "why views");
    return true;
}

bool refuse_conflicts(const struct command *command, struct error *error)
{
    const struct report_options *options = &command->options;
    const struct selection *selection = &options->selection;
    const struct view *view = options->view;
    bool is_table = writes_table(options);
    bool by_stack = selects_by_stack(selection), by_label = selection->labels.count;
    bool has_filter = selects_within_processes(selection) || selection->process.text;
    bool is_by_function = is_measure_view(view), has_callers = options->callers.text;
    const struct {
        bool applies;
        const char *message;
    } conflicts[] = {
        {selection->to_ns && selection->to_ns <= selection->from_ns, "--to must come after --from"},
        {command->rules.count && !options->base,
         "--fail-if needs a profile to compare with; add --base OLD"},
        {view->stream &&
             (has_filter || selection->at_peak || options->group_by || options->top ||
              selection->hide.count || selection->own.count || options->tree || options->follow),
         "dump writes every record as it is; drop the options, or choose another view"},
        {view->stream && !is_table, "dump writes JSON lines only; drop the format"},
        {options->tree && has_callers, "--tree and --callers are two layouts; choose one"},
        {options->tree && !is_by_function,
         "--tree is for the cpu, wall, alloc, live and gcprof views"},
        {(options->tree || has_callers) && !is_table,
         "--tree and --callers are for the text and json formats; use --focus with the others"},
        {has_callers && !is_by_function && !is_view(options, "calls"),
         "--callers is for the cpu, wall, alloc, live, gcprof and calls views"},
        {is_view_of_calls(options) &&
             (is_format(options, "folded") || is_format(options, "pprof") ||
              is_format(options, "speedscope")),
         "exact calls have no stacks; export them as xhprof, callgrind or chrome"},
        {writes_only_calls(options) && (by_label || selects_by_time(selection)),
         "exact calls carry no labels or times; drop --label, --from and --to"},
        {writes_only_calls(options) && selection->hide.count,
         "exact calls have no stacks to drop frames from; use --ignore in place of --hide"},
        {is_xhprof(options) && by_stack,
         "XHProf needs every caller and callee; drop --focus and --ignore, or use the calls view"},
        {options->group_by &&
             (is_xhprof(options) ||
              (is_table && !is_by_function && !is_view(options, "timeline") && !options->base)),
         "--by is for the cpu, wall, alloc, live, gcprof and timeline views"},
        {options->base && !is_by_function && view != &summary_view && !view->compares_snapshots,
         "--base is for the summary, cpu, wall, alloc, live, gcprof, types and why views"},
        {options->base && !is_table && !is_format(options, "folded") && !is_format(options, "html"),
         "--base is for the text, json, folded and html formats"},
        {options->base && (options->tree || has_callers),
         "--base has no --tree or --callers; -o report.html shows the difference as a tree"},
        {selection->at_peak && is_table && view != &summary_view && !measure_is_live(view->kind) &&
             !view->compares_snapshots && !is_view(options, "lines"),
         "--at peak is about live data; use it with the live view"},
        {options->malloc && !measure_is_malloc(view->kind) && view != &summary_view &&
             !is_view(options, "lines"),
         "--malloc is for the alloc and live views"},
        {options->embeds_source && !is_format(options, "html"),
         "--source is for the page; add -o report.html, or see the lines view"},
        {options->follow && (options->output || !is_table),
         "--follow writes text or json to standard output; drop -o or the format"},
        {options->follow && command->rules.count,
         "--fail-if judges finished profiles; drop --follow"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].applies)
            return FAIL(error, "%s", conflicts[i].message);
    return refuse_heap_conflicts(options, error);
}
