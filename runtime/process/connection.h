/* Makes a recording's ring and hands it to the recorder. No descriptor stays open in the host, and
 * nothing allocates, since this also runs in a freshly forked child. */
#ifndef RUNTIME_PROCESS_CONNECTION_H
#define RUNTIME_PROCESS_CONNECTION_H

#include "runtime/handler/state.h"

bool connection_open(struct recording *recording, struct error *error);
void connection_close(struct recording *recording);

#endif
