/* Finds the functions through which a program allocates, so that their callers take the blame.
 *
 * A wrapper is a funnel: more functions call it than it has ways to allocate, where a way is one
 * of its lines together with what that line calls. Or its name says so. Between it and the
 * collector there may be any number of layers with a single way each. */
#ifndef ANALYSIS_MODEL_WRAPPERS_H
#define ANALYSIS_MODEL_WRAPPERS_H

#include "analysis/model/profile.h"

/* xmalloc, rt_alloc, allocEnv and allocator::allocate, but not allocate_slots or allocation. */
bool is_named_as_allocator(const struct function *function);

/* These return false when memory ran out. */

/* Sets every function's `wrapping`. Hidden functions must be known by then. */
bool profile_find_wrappers(struct profile *profile);
/* One run may show a wrapper that the other does not, and a difference must blame alike. */
bool profiles_share_wrappers(struct profile *one, struct profile *other);

#endif
