/* Runs delicate work in a child that is out of the way of whatever ends or stops rt-record: it has
 * a session and a name of its own, and blocks every signal but that of its own alarm. Its end also
 * lets go of all that it traced. */
#ifndef TOOLS_ATTACH_HELPER_H
#define TOOLS_ATTACH_HELPER_H

#include <stddef.h>

#include "base/error.h"

typedef bool helper_work(void *state, struct error *error);

/* Waits for it. Its changes to `state` are copied back. */
bool helper_run(helper_work *work, void *state, size_t size, struct error *error);

#endif
