/* The agent's sockets have names that only one network namespace sees, so ours must be made in the
 * target's. */
#ifndef TOOLS_ATTACH_SOCKETS_H
#define TOOLS_ATTACH_SOCKETS_H

#include "protocol/channel.h"
#include "tools/attach/target.h"

/* Both return -1 on failure. */
int sockets_make(const struct target *target, int flags, struct error *error);
int sockets_listen(const struct target *target, char name[CHANNEL_NAME_SIZE], struct error *error);

#endif
