/* Finds the installed agent, and sets the variables that load and configure it. */
#ifndef TOOLS_RECORD_ENVIRONMENT_H
#define TOOLS_RECORD_ENVIRONMENT_H

#include <limits.h>

#include "tools/record/options.h"

/* For the program that this process is about to become, and its descendants. */
bool environment_prepare(const struct record_options *options, const char *recorder,
                         struct error *error);
bool find_in_libdir(const char *name, char path[PATH_MAX], struct error *error);

#endif
