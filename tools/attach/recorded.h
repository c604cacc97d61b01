/* Finds the recorder of a process that is being recorded. */
#ifndef TOOLS_ATTACH_RECORDED_H
#define TOOLS_ATTACH_RECORDED_H

#include "protocol/channel.h"
#include "protocol/ring.h"
#include "tools/attach/target.h"

struct recorded {
    char recorder[CHANNEL_NAME_SIZE];
    uint64_t ring_address;
};

/* False when there is none, or when it has gone or reached its limit. */
bool recorded_find(const struct target *target, struct recorded *recorded);
/* A new connection to it, or -1. */
int recorded_connect(const struct target *target, const struct recorded *recorded,
                     struct error *error);
/* Whether a request for a snapshot waits for the process to collect. Needs the target open. */
bool recorded_owes_snapshot(const struct target *target, const struct recorded *recorded);

#endif
