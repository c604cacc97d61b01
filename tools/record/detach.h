/* Makes the recorder's process, out of sight of both the caller and the program. */
#ifndef TOOLS_RECORD_DETACH_H
#define TOOLS_RECORD_DETACH_H

#include "base/error.h"

/* Runs `run` in a copy of this process that has a session of its own, is no child that `wait` could
 * meet, and takes no signal but its own faults. Of the inherited descriptors it has only stderr.
 * This process is left as it was. */
bool detach(void (*run)(void *argument), void *argument, struct error *error);

/* Points a standard descriptor at /dev/null. */
void detach_descriptor(int fd);

#endif
