/* A visit's heap snapshot, for which the program need not collect. */
#ifndef AGENT_VISIT_SNAPSHOT_H
#define AGENT_VISIT_SNAPSHOT_H

/* Carries on the exchange that VISIT_LOCK has begun. Returns the last answer, or NULL for none. */
const char *visit_snapshot_take(int link);

#endif
