/* Loads libunwind outside the host's lookup scope. Linked in the usual way it would take over the
 * _Unwind_* functions, and with them the host's C++ exceptions. */
#ifndef RUNTIME_HOOKS_DECODER_LOAD_H
#define RUNTIME_HOOKS_DECODER_LOAD_H

#include "base/error.h"

/* Not under the agent's lock. */
bool decoder_load(struct error *error);

#endif
