/* The `gc` view as JSON. Its keys are a promise; null stands for what is not known. */
#ifndef REPORTS_VIEWS_GC_JSON_H
#define REPORTS_VIEWS_GC_JSON_H

#include "analysis/memory/gc_statistics.h"
#include "reports/common/report.h"

bool gc_view_json(const struct report *report, struct json *json);

/* The parts of it that the page shares: which collection, when and how long; and the blame. */
void gc_collection_json(struct json *json, const struct profile *profile,
                        const struct collection *collection);
void gc_blame_json(const struct report *report, const struct gc_statistics *statistics,
                   struct json *json);

#endif
