/* Finds the functions of one build again in another, where they may have moved. */
#ifndef ANALYSIS_MODEL_COUNTERPARTS_H
#define ANALYSIS_MODEL_COUNTERPARTS_H

#include "analysis/model/profile.h"

/* For each function of `before`, its id in `after` or 0; from malloc, or NULL when memory ran out.
 * Only functions with `needs_name` are paired, and they must have their short names. */
uint32_t *find_counterparts(const struct profile *before, const struct profile *after);

#endif
