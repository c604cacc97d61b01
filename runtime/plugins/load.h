/* Loads plugins: those that the user names, and ours for the runtimes that the process has. */
#ifndef RUNTIME_PLUGINS_LOAD_H
#define RUNTIME_PLUGINS_LOAD_H

#include <limits.h>

#include "runtime/handler/probe.h"

extern const struct probe plugin_probe;

/* Loads those that are due. Never under the agent's or the collector's lock, since it enters the
 * loader. */
void plugins_load(void);
/* Where one of our own shared objects is installed. False when the path is too long. */
bool plugins_own_path(const char *file, char path[PATH_MAX]);

#endif
