/* Loads a file: its header, each record in turn, and how it ended. */
#ifndef ANALYSIS_PROFILE_LOAD_H
#define ANALYSIS_PROFILE_LOAD_H

#include "analysis/model/selection.h"

/* Adds a file to an initialised profile. After a failure the profile can only be freed. */
bool profile_load(struct profile *profile, const char *path, const struct selection *selection,
                  struct error *error);
bool profile_load_fd(struct profile *profile, int fd, const char *name,
                     const struct selection *selection, struct error *error);

/* Two steps finish a profile after its last file; whatever names sites needs both. They return
 * false when memory ran out. Between them, profiles that are compared can share their wrappers. */
bool profile_judge_code(struct profile *profile, const struct selection *selection);
bool profile_sum_sites(struct profile *profile);

#endif
