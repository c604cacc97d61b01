/* Judges from a stopped thread's stack whether a thread can be started in its name, which takes
 * locks of malloc and of the loader. */
#ifndef TOOLS_ATTACH_MOMENT_H
#define TOOLS_ATTACH_MOMENT_H

#include "tools/attach/tracee.h"

enum moment {
    MOMENT_SAFE,
    MOMENT_IN_LIBC, /* or in another malloc */
    MOMENT_IN_LOADER,
    MOMENT_IN_COLLECTOR,
    MOMENT_IN_HANDLER,
    MOMENT_IN_WRITE,
};

/* Once for a layout, before any thread is stopped. */
bool moment_prepare(const struct layout *layout, const struct target *target);
enum moment moment_of(const struct layout *layout, const struct tracee *tracee);
/* As in "inside the loader". */
const char *moment_words(enum moment moment);

#endif
