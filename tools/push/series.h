/* The name under which Pyroscope files a profile: service{key=value,...}. */
#ifndef TOOLS_PUSH_SERIES_H
#define TOOLS_PUSH_SERIES_H

#include "base/error.h"

enum {
    MAX_SERIES_LABELS = 10,
    SERIES_NAME_SIZE = 4096,
};

/* `labels` is "key=value,...", or empty. The host's name is added unless they have a `hostname`.
 * Characters that a service or host may not have become '_'; bad labels are refused. */
bool series_name(const char *service, const char *labels, const char *host,
                 char name[SERIES_NAME_SIZE], struct error *error);

#endif
