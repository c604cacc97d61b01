/* What the text and the JSON of `rt-report why` share. */
#ifndef REPORTS_VIEWS_WHY_VIEW_H
#define REPORTS_VIEWS_WHY_VIEW_H

#include "analysis/heap/retention.h"
#include "analysis/model/phrase.h"
#include "analysis/model/selection.h"
#include "reports/common/report.h"

/* why_words.c */
struct phrase root_phrase(const struct heap_root *root);
/* A root, or an object by its size and the root that `path` starts at. The value of a root that
 * others share goes by that root's name. */
struct phrase retainer_phrase(const struct heap *heap, const struct retainer *retainer,
                              const struct retention_path *path);
struct phrase site_phrase(const struct profile *profile, struct site site);
struct phrase hop_phrase(const struct hop *hop);
/* Why the hop may be false retention; empty when there is no reason. */
struct phrase hop_doubt(const struct hop *hop);

static inline double reached_share(const struct heap *heap)
{
    return heap->marked_bytes ? (double)heap->reached_bytes / (double)heap->marked_bytes : 1;
}

static inline struct frame_style why_style(const struct report *report)
{
    return frame_style_for(MEASURE_LIVE, report->options->native, false);
}

/* Sizes are those of the whole heap, so --focus and --ignore choose objects as a PATTERN does. The
 * page keeps its overview, since there they are meant for the other panels. */
static inline bool why_shows_paths(const struct report *report)
{
    return report->options->pattern ||
           (!report->is_panel && selects_by_stack(&report->options->selection));
}

/* why_view.c: both false after filling `report->error`. */
bool why_require_snapshot(const struct report *report);
bool why_find_paths(const struct report *report, path_groups *groups);

/* why_json.c */
bool why_json(const struct report *report, struct json *json);

#endif
