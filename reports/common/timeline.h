/* Time samples laid end to end on their threads, for the timeline view and the Chrome trace. */
#ifndef REPORTS_COMMON_TIMELINE_H
#define REPORTS_COMMON_TIMELINE_H

#include "reports/common/report.h"

/* Samples that follow each other with the same functions, labels and state. */
struct stretch {
    uint64_t start_ns, end_ns;
    uint32_t thread;
    uint32_t stack, context; /* of its first sample */
    uint64_t samples;
    double weight_ns;
};

/* By thread, then time. Those of a thread do not overlap. */
typedef ARRAY(struct stretch) stretch_list;

/* Of wall time if that was recorded, unless the view is cpu. The report needs its events. False
 * when memory ran out. */
bool timeline_build(const struct report *report, stretch_list *stretches);

static inline bool context_is_blocked(const struct context *context)
{
    return context->flags & CONTEXT_BLOCKED;
}

#endif
