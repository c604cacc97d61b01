/* The libraries that a visit brings along: the agent, libunwind and the plugins. */
#ifndef TOOLS_ATTACH_CARGO_H
#define TOOLS_ATTACH_CARGO_H

#include "base/array.h"
#include "base/error.h"
#include "protocol/visit.h"

struct cargo {
    struct visit_order order; /* its files' addresses are offsets in `bytes` */
    size_t agent_bytes;       /* the agent comes first */
    ARRAY(char) bytes;
};

/* Our other libraries are sought beside the agent. Free the cargo in either case. */
bool cargo_load(struct cargo *cargo, const char *agent_path, struct error *error);
bool cargo_add(struct cargo *cargo, const char *path, enum carried_kind kind, struct error *error);
void cargo_free(struct cargo *cargo);

#endif
