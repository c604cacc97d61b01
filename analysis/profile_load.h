/* Loads a file: its header, each record in turn, and how it ended. */
#ifndef ANALYSIS_PROFILE_LOAD_H
#define ANALYSIS_PROFILE_LOAD_H

#include "analysis/model/selection.h"

/* Adds a file to an initialised profile. After a failure the profile can only be freed. */
bool profile_load(struct profile *profile, const char *path, const struct selection *selection,
                  struct error *error);
bool profile_load_fd(struct profile *profile, int fd, const char *name,
                     const struct selection *selection, struct error *error);

#endif
