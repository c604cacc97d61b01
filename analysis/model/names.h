/* A function is a piece of code, not a name. After loading, each gets the shortest name that no
 * other has, so views and exports need know nothing of namesakes. */
#ifndef ANALYSIS_MODEL_NAMES_H
#define ANALYSIS_MODEL_NAMES_H

#include "analysis/model/profile.h"
#include "base/pattern.h"

/* Sets the names of functions and the short names of files. With a `base`, which may be NULL, the
 * same function has the same name in both, and different ones differ. False when memory ran out. */
bool profile_name_functions(struct profile *profile, struct profile *base);

/* Whether a pattern means this function, under its full name or the one that is shown. */
bool function_matches(const struct function *function, const struct pattern *pattern);

#endif
