/* The `gc` view is text in gc_view.c and JSON in gc_json.c. */
#ifndef REPORTS_VIEWS_GC_VIEW_H
#define REPORTS_VIEWS_GC_VIEW_H

#include "analysis/memory/gc_statistics.h"
#include "analysis/model/phrase.h"
#include "reports/common/report.h"

/* gc_warning.c */
/* The sentence, with the largest argument filled in. */
struct phrase gc_warning_phrase(const struct gc_warning *warning);

/* gc_json.c */
bool gc_view_json(const struct report *report, struct json *json);

/* The parts of it that the page shares: which collection, when and how long; and the blame. */
void gc_collection_json(struct json *json, const struct profile *profile,
                        const struct collection *collection);
void gc_blame_json(const struct report *report, const struct gc_statistics *statistics,
                   struct json *json);

#endif
