/* Installs the clock signal's handler, and hides it from the host: the host can set its own
 * handler, and never sees our signals when it waits for signals or with a temporary mask. */
#ifndef RUNTIME_PROCESS_SIGNALS_H
#define RUNTIME_PROCESS_SIGNALS_H

#include "runtime/handler/probe.h"
#include "runtime/process/handler/dispatch.h"

extern const struct probe signal_probe;

/* It lasts until the last recording stops. Needs the agent's lock. */
void signal_claim(struct signal_owner owner);
/* While the signal's source may not have stopped, the handler outlasts the recordings. */
void signal_keep(bool is_needed);

#endif
