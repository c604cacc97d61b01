#include "tools/report/conflicts.h"

#include <string.h>

#include "base/common.h"
#include "tools/report/catalogue.h"
#include "tools/report/measure_views.h"

static bool is_format(const struct report_options *options, const char *name)
{
    return strcmp(options->exporter->name, name) == 0;
}

static bool has_filter(const struct selection *selection)
{
    return selection->focus.text || selection->ignore.text || selection->thread.text ||
           selection->process.text || selection->labels.count || selection->from_ns ||
           selection->to_ns;
}

bool refuse_conflicts(const struct command *command, struct error *error)
{
    const struct report_options *options = &command->options;
    const struct selection *selection = &options->selection;
    const struct view *view = options->view;
    bool is_text = is_format(options, "text"), is_table = is_text || is_format(options, "json");
    bool is_by_function = is_measure_view(view), has_callers = options->callers.text;
    const struct {
        bool applies;
        const char *message;
    } conflicts[] = {
        {selection->to_ns && selection->to_ns <= selection->from_ns, "--to must come after --from"},
        {command->rules.count && !options->base,
         "--fail-if needs a profile to compare with; add --base OLD"},
        {view->stream && (has_filter(selection) || selection->at_peak || options->group_by ||
                          options->top || options->tree || options->follow),
         "dump writes every record as it is; drop the options, or choose another view"},
        {view->stream && !is_table, "dump writes JSON lines only; drop the format"},
        {options->tree && has_callers, "--tree and --callers are two layouts; choose one"},
        {options->tree && !is_by_function,
         "--tree is for the cpu, wall, alloc, live and gcprof views"},
        {(options->tree || has_callers) && !is_table,
         "--tree and --callers are for the text and json formats; use --focus with the others"},
        {has_callers && !is_by_function && view != view_named("calls"),
         "--callers is for the cpu, wall, alloc, live, gcprof and calls views"},
        {view == view_named("why") && !view->has_measure && !is_table &&
             !is_format(options, "html"),
         "why is for the text, json and html formats; the live view exports stacks"},
        {options->base && !is_by_function && view != &summary_view,
         "--base is for the summary, cpu, wall, alloc, live and gcprof views"},
        {options->base && !is_table && !is_format(options, "folded") && !is_format(options, "html"),
         "--base is for the text, json, folded and html formats"},
        {options->base && (options->tree || has_callers),
         "--base has no --tree or --callers; -o report.html shows the difference as a tree"},
        {selection->at_peak && is_by_function && view->kind != MEASURE_LIVE && is_table,
         "--at peak is about live data; use it with the live view"},
        {options->follow && (options->output || !is_table),
         "--follow writes text or json to standard output; drop -o or the format"},
        {options->follow && command->rules.count,
         "--fail-if judges finished profiles; drop --follow"},
    };
    for (size_t i = 0; i < COUNT_OF(conflicts); i++)
        if (conflicts[i].applies)
            return FAIL(error, "%s", conflicts[i].message);
    return true;
}
