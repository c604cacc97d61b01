/* Names code after the fact, from debug files that the recorder did not have or did not read. */
#ifndef ANALYSIS_QUERIES_RESYMBOLIZE_H
#define ANALYSIS_QUERIES_RESYMBOLIZE_H

#include "analysis/model/profile.h"

/* A selection's `rename`, with the directory as its `renamer`, so that filters and exact counts see
 * the new names too. Also without a directory, code that has no name is sought in the system's
 * debug files, and through debuginfod if DEBUGINFOD_URLS is set. */
bool resymbolize_location(void *debug_directory, struct profile *profile, uint32_t id);

/* After loading and before profile_add_doubts: drops the frames that stood in for code that now has
 * a name, and warns of what was not found. Fails when the directory cannot be read. */
bool resymbolize_finish(struct profile *profile, const char *debug_directory, struct error *error);

#endif
