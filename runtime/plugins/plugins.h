/* The agent's side of the host plugins. The table only grows, so handlers read it without a lock.
 */
#ifndef RUNTIME_PLUGINS_PLUGINS_H
#define RUNTIME_PLUGINS_PLUGINS_H

#include "runtime/agent.h"
#include "runtime/rtprof/plugin.h"

/* Asks each plugin's `name_object`. */
bool plugins_name_object(const void *object, size_t size, char *name, size_t capacity,
                         const void **named);

#endif
