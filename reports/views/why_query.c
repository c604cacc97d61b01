#include "reports/views/why_query.h"

#include <string.h>

#include "analysis/model/live_advice.h"

bool why_require_snapshot(const struct report *report)
{
    const struct profile *profile = report->profile;
    if (profile_heap(profile))
        return true;
    if (profile_snapshot_count(profile))
        return FAIL(report->error, "no heap snapshot matches --process, --from and --to");
    ARRAY_EACH(warning, &profile->warnings)
        if (strstr(*warning, "heap snapshot"))
            return FAIL(report->error, "the profile has no heap snapshot. %s", *warning);
    if (!profile->settings.heap)
        return FAIL(report->error,
                    "the profile has no heap snapshot; record with rt-record --heap");
    if (profile->ending.was_cut)
        return FAIL(report->error,
                    "the profile has no heap snapshot: --heap writes it last, and the file is cut "
                    "off or still being written; rt-record --snapshot PID takes one now");
    return FAIL(
        report->error,
        "the profile has no heap snapshot: --heap takes one at the first collection and when the "
        "heap has grown; add %s, or after --rotate name the earlier files too",
        live_remedy(profile));
}

bool why_require_base(const struct report *report)
{
    if (why_base(report) || (!report->base && !report->options->since_first))
        return true;
    if (report->base)
        return FAIL(report->error, "%s has no heap snapshot to compare with; record with --heap",
                    report->options->base);
    return FAIL(report->error, "there is no earlier snapshot of this process to compare with; take "
                               "two with rt-record --snapshot PID, or name another file");
}

bool why_find_paths(const struct report *report, path_groups *groups)
{
    struct pattern pattern = {0};
    bool ok = pattern_compile(&pattern, report->options->pattern, report->error) &&
              (path_groups_find(profile_heap(report->profile), why_style(report), &pattern,
                                why_type(report), groups) ||
               FAIL_NO_MEMORY(report->error));
    pattern_free(&pattern);
    return ok;
}
