/* Libraries that came with a visit, since the process may see none of rtprof's files. Only the
 * visitor's thread has them, and descriptors of its own to load them by. */
#ifndef RUNTIME_HOOKS_CARRIED_H
#define RUNTIME_HOOKS_CARRIED_H

#include <limits.h>

#include "protocol/visit.h"
#include "runtime/handler/state.h"

extern THREAD_LOCAL const struct visit_order *carried_order; /* NULL on other threads */

#define EACH_CARRIED_FILE(file)                                                                    \
    for (const struct carried_file *file = carried_order ? carried_order->files : NULL;            \
         (file) && (file) < carried_order->files + carried_order->file_count; (file)++)

/* A path for dlopen. Where no copy can be made, it is one that does not exist. */
const char *carried_path(const struct carried_file *file, char path[PATH_MAX]);
bool path_is_carried(const char *path);
/* False for a file that this or an earlier visit has asked about before. */
bool carried_is_new(const struct carried_file *file);

#endif
