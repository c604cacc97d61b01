/* What the text and the JSON of `rt-report why` and `types` ask of the profile. */
#ifndef REPORTS_VIEWS_WHY_QUERY_H
#define REPORTS_VIEWS_WHY_QUERY_H

#include "analysis/heap/heap_load.h"
#include "analysis/heap/paths.h"
#include "reports/common/report.h"

static inline struct frame_style why_style(const struct report *report)
{
    return frame_style_for(MEASURE_LIVE, report->options->native, false);
}

static inline const struct pattern *why_type(const struct report *report)
{
    return &report->options->selection.type;
}

/* The snapshot to compare with, or NULL. */
static inline struct heap *why_base(const struct report *report)
{
    return report->base ? profile_heap(report->base) : profile_first_heap(report->profile);
}

/* Sizes are those of the whole heap, so --focus and --ignore choose objects as a PATTERN does. The
 * page keeps its overview, since there they are meant for the other panels. */
static inline bool why_shows_paths(const struct report *report)
{
    return report->options->pattern ||
           (!report->is_panel && selects_by_stack(&report->options->selection));
}

/* All false after filling `report->error`. */
bool why_require_snapshot(const struct report *report);
/* True also when no comparison was asked for. */
bool why_require_base(const struct report *report);
bool why_find_paths(const struct report *report, path_groups *groups);

#endif
