/* Names code after the fact, from debug files that the recorder did not have or did not read. */
#ifndef ANALYSIS_RESYMBOLIZE_H
#define ANALYSIS_RESYMBOLIZE_H

#include "analysis/profile.h"

/* Call it after loading and before profile_add_doubts, also when `debug_directory` is NULL: code
 * without a name is still sought in the system's debug files, and through debuginfod if
 * DEBUGINFOD_URLS is set. Fails when the directory cannot be read. */
bool profile_resymbolize(struct profile *profile, const char *debug_directory, struct error *error);

/* The same for one location, as a selection's `rename` with the directory as its `renamer`. Then
 * --focus, --ignore and exact counts see the new names too. */
bool resymbolize_location(void *debug_directory, struct profile *profile, uint32_t id);

#endif
