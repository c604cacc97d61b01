/* rt-report --by: every view then shows each group's share, since groups become frames. */
#ifndef ANALYSIS_QUERIES_GROUPING_H
#define ANALYSIS_QUERIES_GROUPING_H

#include "analysis/model/profile.h"

/* Puts a frame "KEY=VALUE" at the root of each sample's stack. The key is "thread", "process",
 * "cpu" or a label's. With "file", the stacks become stacks of source files. Call it after
 * profile_add_doubts. */
bool profile_group(struct profile *profile, const char *key, struct error *error);

#endif
