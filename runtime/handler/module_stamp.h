/* Which file a module without a build id was loaded from. Signal-safe. */
#ifndef RUNTIME_HANDLER_MODULE_STAMP_H
#define RUNTIME_HANDLER_MODULE_STAMP_H

#include <stdint.h>

/* The stamp of the file at `path` (protocol/module_marks.h), or 0 when that is no longer the file
 * whose first segment is mapped from `start` to `end`. */
uint64_t module_stamp(const char *path, uintptr_t start, uintptr_t end);

#endif
