/* The agent's side of a visit: see protocol/visit.h. */
#ifndef AGENT_VISIT_H
#define AGENT_VISIT_H

#include "base/common.h"
#include "protocol/visit.h"

/* The whole life of the visitor: a thread that blocks every signal, has descriptors of its own, and
 * is unknown to the collector. */
EXPORTED void rtprof_agent_visit(const struct visit_order *order);

#endif
