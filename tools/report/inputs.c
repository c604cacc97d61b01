#include "tools/report/inputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/counts/calls.h"
#include "analysis/doubts.h"
#include "analysis/heap/heap_load.h"
#include "analysis/heap/type_table.h"
#include "analysis/model/measures.h"
#include "analysis/model/names.h"
#include "analysis/model/wrappers.h"
#include "analysis/profile_load.h"
#include "analysis/queries/grouping.h"
#include "analysis/queries/resymbolize.h"
#include "base/output_file.h"
#include "formats/reader.h"
#include "reports/catalogue.h"
#include "reports/exports/plain_formats.h"
#include "reports/views/measure_views.h"
#include "tools/report/conflicts.h"
#include "tools/report/progress.h"

/* `named` is an earlier load of the same files, or NULL. */
static bool load_file(struct profile *profile, const char *path, const struct profile *named,
                      const struct report_options *options, struct error *error)
{
    struct selection selection = options->selection;
    struct stat status;
    selection.named = named;
    if (named && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, "%s cannot be read twice, as %s; save it to a file first", path,
                    named->has_type_matches ? "--type needs"
                                            : "--focus and --ignore need for a shortened name");
    output_file_await(path);
    int fd = reader_open_file(path, error);
    if (fd < 0)
        return false;
    struct progress progress = {0};
    if (!options->follow)
        progress_start(&progress, "Reading the profile", fd);
    bool ok = profile_load_fd(profile, fd, path, &selection, error);
    progress_stop(&progress);
    close(fd);
    return ok;
}

static bool names_a_function(const struct profile *profile, const struct pattern *pattern)
{
    for (size_t id = 1; id < profile->functions.count; id++)
        if (function_matches(&profile->functions.items[id], pattern))
            return true;
    return false;
}

static bool has_samples(const struct profile *profile, const struct view *view)
{
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        if (profile->measures[kind].samples && (!is_measure_view(view) || (int)view->kind == kind))
            return true;
    return false;
}

static bool explain_emptiness(struct profile *profile, const struct report_options *options)
{
    const struct selection *selection = &options->selection;
    const struct view *view = options->view;
    const char *absence = is_measure_view(view) ? measure_absence(profile, view->kind) : NULL;
    if (selection->ignore.text && !names_a_function(profile, &selection->ignore) &&
        !profile_warn(profile, "--ignore '%s' matches no function.", selection->ignore.text))
        return false;
    if (absence)
        return profile_warn(profile, "%s.", absence);
    if (selection->focus.text && !names_a_function(profile, &selection->focus))
        return profile_warn(profile, "--focus '%s' matches no function.", selection->focus.text);
    if (writes_only_calls(options))
        return !profile->has_calls || profile_calls(profile)->pairs.count ||
               profile_warn(profile, "--thread and --process match no call.");
    if (has_samples(profile, view) || !profile->is_filtered)
        return true;
    if (selection->from_ns > profile->duration_ns)
        return profile_warn(profile, "--from matches no sample: the recording lasts %s.",
                            format_duration((double)profile->duration_ns).text);
    return profile_warn(profile, "The filters match no sample.%s",
                        selection->type.text      ? " `rt-report types` lists the types."
                        : selection->thread.text  ? " --by thread lists the threads."
                        : selection->process.text ? " --by process lists the processes."
                        : selection->labels.count ? " --by KEY lists a label's values."
                                                  : "");
}

static bool explain_unfiltered_calls(struct profile *profile, const struct report_options *options)
{
    return !profile->has_calls || !filters_miss_calls(options) ||
           profile_warn(profile, "Exact calls are not filtered by stack or label, nor their counts "
                                 "by time, so they cover more than these samples.");
}

/* Text shows one measure, and doubts about the others would only distract. */
static enum doubt_scope scope_of_doubts(const struct report_options *options)
{
    const struct view *view = options->view;
    if (options->exporter != &text_exporter)
        return ALL_DOUBTS;
    if (view->compares_snapshots)
        return DOUBTS_OF_MEMORY;
    if (!view->has_measure)
        return ALL_DOUBTS;
    if (view->kind == MEASURE_CPU || view->kind == MEASURE_WALL)
        return DOUBTS_OF_TIME;
    return view->kind == MEASURE_COLLECTIONS ? ALL_DOUBTS : DOUBTS_OF_MEMORY;
}

static bool load(struct profile *profile, const char *const *paths, size_t count,
                 const struct profile *named, const struct report_options *options,
                 struct error *error)
{
    if (!profile_init(profile, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!load_file(profile, paths[i], named, options, error))
            return false;
    return resymbolize_finish(profile, options->debug_directory, error);
}

static bool load_and_name(struct inputs *inputs, const struct inputs *named,
                          const struct report_options *options, struct error *error)
{
    *inputs = (struct inputs){0};
    return load(&inputs->profile, options->files.items, options->files.count,
                named ? &named->profile : NULL, options, error) &&
           (!options->base ||
            load(&inputs->base, &options->base, 1, named ? &named->base : NULL, options, error)) &&
           (profile_name_functions(&inputs->profile, options->base ? &inputs->base : NULL) ||
            FAIL_NO_MEMORY(error));
}

/* Samples are filtered as they are read, but a function's name depends on all the others. */
static bool load_both(struct inputs *inputs, const struct report_options *options,
                      struct error *error)
{
    if (!load_and_name(inputs, NULL, options, error))
        return false;
    if (!selection_needs_names(&options->selection, &inputs->profile) &&
        !selection_needs_names(&options->selection, &inputs->base))
        return true;
    struct inputs named = *inputs;
    bool ok = load_and_name(inputs, &named, options, error);
    inputs_free(&named);
    return ok;
}

static bool finish(struct profile *profile, const struct report_options *options,
                   struct error *error)
{
    if (!profile_sum_sites(profile) || !explain_emptiness(profile, options) ||
        !explain_unfiltered_calls(profile, options) ||
        !profile_add_doubts(profile, scope_of_doubts(options)))
        return FAIL_NO_MEMORY(error);
    return !options->group_by || profile_group(profile, options->group_by, error);
}

static bool judge(struct inputs *inputs, const struct report_options *options, struct error *error)
{
    bool ok = profile_judge_code(&inputs->profile, &options->selection) &&
              (!options->base || (profile_judge_code(&inputs->base, &options->selection) &&
                                  profiles_share_wrappers(&inputs->profile, &inputs->base)));
    return ok || FAIL_NO_MEMORY(error);
}

static bool match_types(struct profile *profile, const struct report_options *options,
                        struct error *error)
{
    return (profile_sum_sites(profile) && profile_match_types(profile, &options->selection.type)) ||
           FAIL_NO_MEMORY(error);
}

/* A type's name may depend on the snapshot and on all the samples, so those are read twice. */
static bool load_by_type(struct inputs *inputs, const struct report_options *options,
                         struct error *error)
{
    struct report_options with_heap = *options;
    struct inputs named = {0};
    with_heap.selection.wanted_parts |= 1U << PART_HEAP;
    *inputs = named;
    bool ok = load_both(&named, &with_heap, error) && judge(&named, options, error) &&
              match_types(&named.profile, options, error) &&
              (!options->base || match_types(&named.base, options, error)) &&
              load_and_name(inputs, &named, options, error);
    inputs_free(&named);
    return ok;
}

static bool adopt_warnings_of_base(struct inputs *inputs, struct error *error)
{
    ARRAY_EACH(warning, &inputs->base.warnings)
        if (!profile_warn(&inputs->profile, "In the base: %s", *warning))
            return FAIL_NO_MEMORY(error);
    return true;
}

static bool explain_unlike_snapshots(struct inputs *inputs, struct error *error)
{
    const struct heap *now = profile_heap(&inputs->profile), *before = profile_heap(&inputs->base);
    return !now || !before || heap_has_types(now) == heap_has_types(before) ||
           profile_warn(&inputs->profile,
                        "Only one snapshot has the language's types and holders, so bytes may seem "
                        "to move between holders; record both with this version.") ||
           FAIL_NO_MEMORY(error);
}

static enum measure_kind choose_measure(const struct view *view, const struct profile *profile)
{
    if (view->has_measure)
        return view->kind;
    for (int kind = 0; kind < MEASURE_COUNT; kind++)
        if (profile->measures[kind].samples)
            return (enum measure_kind)kind;
    return MEASURE_CPU;
}

bool inputs_load(struct inputs *inputs, struct report *report)
{
    const struct report_options *options = report->options;
    bool by_type = options->selection.type.text && !options->view->compares_snapshots;
    if (!(by_type ? load_by_type : load_both)(inputs, options, report->error) ||
        !judge(inputs, options, report->error) ||
        (options->base && !finish(&inputs->base, options, report->error)) ||
        !finish(&inputs->profile, options, report->error) ||
        !adopt_warnings_of_base(inputs, report->error) ||
        !explain_unlike_snapshots(inputs, report->error))
        return false;
    report->profile = &inputs->profile;
    report->base = options->base ? &inputs->base : NULL;
    report->kind = choose_measure(options->view, report->profile);
    report->style = frame_style_for(report->kind, options->native, options->collapse);
    return true;
}

void inputs_free(struct inputs *inputs)
{
    profile_free(&inputs->profile);
    profile_free(&inputs->base);
}
