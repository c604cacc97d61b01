/* What collections cost. */
#include "analysis/report.h"
#include "base/units.h"

static bool gc_text(const struct report *report)
{
    const struct profile *profile = report->profile;
    fprintf(report->out, "%zu collections, %s paused, longest %s\n", profile->collections.count,
            format_duration((double)profile_pause_ns(profile)).text,
            format_duration((double)profile_longest_pause_ns(profile)).text);
    return true;
}

const struct view gc_view = {.name = "gc",
                             .help = "pauses, phases, heap size over time, and who caused the work",
                             .has_measure = true,
                             .kind = MEASURE_COLLECTIONS,
                             .text = gc_text};
