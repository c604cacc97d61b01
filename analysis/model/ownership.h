/* Decides whose code each function is, and which the user does not want to see. */
#ifndef ANALYSIS_MODEL_OWNERSHIP_H
#define ANALYSIS_MODEL_OWNERSHIP_H

#include "analysis/model/selection.h"

/* Settles every function's ROLE_LIBRARY and `is_hidden`, and warns of patterns that match nothing.
 * False when memory ran out. */
bool profile_settle_ownership(struct profile *profile, const struct selection *selection);

#endif
