/* Exact calls as loaded from a profile: the pairs of caller and callee, and the trace. Ids are the
 * profile's. --thread and --process apply to both, --from and --to only to the trace. */
#ifndef ANALYSIS_COUNTS_CALLS_H
#define ANALYSIS_COUNTS_CALLS_H

#include "analysis/counts/calls_part.h"

/* NULL when the profile has no records of calls. */
const struct calls *profile_calls(const struct profile *profile);

#endif
