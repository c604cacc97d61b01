/* Every source of data in the agent. */
#ifndef AGENT_PROBES_H
#define AGENT_PROBES_H

#include "runtime/handler/probe.h"

/* In the order in which they hear of each event. Ends with NULL. */
extern const struct probe *const agent_probes[];

#endif
