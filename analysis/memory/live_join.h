/* Joins the processes and files of a profile into one account of what is live. A process that
 * rotation spread over several files counts once, in whatever order they are given. */
#ifndef ANALYSIS_MEMORY_LIVE_JOIN_H
#define ANALYSIS_MEMORY_LIVE_JOIN_H

#include "analysis/load/loader.h"
#include "analysis/memory/live_part.h"

/* Whether `later` is the same run of the same process, in a later file. */
bool live_stretch_continues(const struct profile *profile, const struct live_stretch *later,
                            const struct live_stretch *earlier);
/* Brings MEASURE_LIVE up to date with the file just loaded. */
bool live_join_file(struct loader *loader, struct live_part *part, enum measure_kind kind);

#endif
