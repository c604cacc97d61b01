/* What to tell a user whose program ended long after its last collection. */
#ifndef ANALYSIS_MODEL_LIVE_ADVICE_H
#define ANALYSIS_MODEL_LIVE_ADVICE_H

#include "analysis/model/profile.h"

/* Nix drops all its data before it exits, so a collection then shows nothing. But with a small
 * first heap it collects as it grows. */
bool profile_is_of_nix(const struct profile *profile);

/* The end of "record with ...". */
static inline const char *live_remedy(const struct profile *profile)
{
    return profile_is_of_nix(profile) ? "GC_INITIAL_HEAP_SIZE=1M in the environment"
                                      : "--collect-at-exit";
}

#endif
