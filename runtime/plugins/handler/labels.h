/* Labels that a plugin puts on one sample. Each is defined as an addition to the thread's set. */
#ifndef RUNTIME_PLUGINS_HANDLER_LABELS_H
#define RUNTIME_PLUGINS_HANDLER_LABELS_H

#include <stdint.h>

/* The id of the set that is `base` and this label; `base` when there is no room. */
uint32_t labels_with(uint32_t base, const char *key, const char *value);

#endif
