/* Holds every thread of the target still while the agent copies it for a heap snapshot. Unlike the
 * collector's signals, this ends no system call early. */
#ifndef TOOLS_ATTACH_FREEZE_H
#define TOOLS_ATTACH_FREEZE_H

#include "tools/attach/visit.h"

/* Returns once the snapshot that was asked for has begun, by this copy or by a collection. */
bool freeze_for_copy(struct visit *visit, struct error *error);

#endif
