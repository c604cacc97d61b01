/* Checks a caller's options, and fills in the defaults and the environment. */
#ifndef LIBRARY_OPTIONS_H
#define LIBRARY_OPTIONS_H

#include <limits.h>

#include "formats/settings.h"
#include "library/status.h"

/* Accepts the struct of an older or newer header, and NULL. */
int options_complete(const struct rtprof_options *given, struct rtprof_options *options);
struct settings options_settings(const struct rtprof_options *options);
/* An absolute path, since the host may change directory. Each call counts for %n. */
int options_output_path(const struct rtprof_options *options, const char *default_name,
                        char path[PATH_MAX]);
/* NULL for no table. */
FILE *options_stream(const struct rtprof_options *options);

#endif
